import type { Child } from "hono/jsx";
import { listed } from "../../wording.ts";
import { editorScript } from "../assets.ts";
import { Button, Form, TextArea } from "../design/forms.tsx";
import { Card, Notice } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { CurrentEditor, EditButton, type Editor, UpdateButton } from "./controls.tsx";
import { definitionForm } from "./form/definition.ts";
import { Submission } from "./form/place.ts";
import { PreviewOf, type PreviewState } from "./preview.tsx";
import { DestinationSection } from "./sections/destination.tsx";
import { MappingSection } from "./sections/mapping.tsx";
import { ModeSection } from "./sections/mode.tsx";
import { RelatedSection } from "./sections/related.tsx";
import { ScheduleSection } from "./sections/schedule.tsx";
import { NameSection, SettingsSection } from "./sections/settings.tsx";
import { FilterSection, SourceSection } from "./sections/source.tsx";

interface Shared extends Pick<Editor, "action" | "working"> {
  /** Hidden fields that say what is being edited. */
  carried: Record<string, string | undefined>;
  /** What came of the last press. */
  notices?: Child;
}

const PLANNING = "Planning writes nothing. You see what would change before you approve.";

function SaveButton() {
  return (
    <Button look="primary" name="intent" value="save">
      Save as a draft and plan
    </Button>
  );
}

interface FormProps extends Shared, Pick<Editor, "outlines" | "connections"> {
  isNew: boolean;
  preview: PreviewState;
  submission?: Submission;
}

/** It carries the whole definition, so that what has no control is kept. */
export function EditorForm({ carried, notices, isNew, preview, submission = new Submission(), ...given }: FormProps) {
  const { action, working, outlines } = given;
  const form = definitionForm(working, outlines);
  const editor = { ...given, typing: submission.typing, suggestionLists: new Map() };
  const hasSource = working.source.stream !== "";
  const hasEnds = hasSource && working.destination.stream !== "";
  const repeated = listed([...submission.repeated].map((name) => `“${name}”`));
  return (
    <CurrentEditor.Provider value={editor}>
      <Form action={action} values={{ ...carried, definition: JSON.stringify(working) }} class="editor">
        {/* Enter presses a form's first button, which must not be one that removes a row. */}
        <EditButton intent="update" class="unseen" tabindex={-1} aria-hidden="true">
          Update
        </EditButton>
        <div id="notices" class="stack">
          {notices}
        </div>
        <div id="sections" class="stack">
          <SourceSection form={form.source} />
          {hasSource && <RelatedSection form={form.source.with} />}
          {hasSource && <FilterSection form={form.source} />}
          <DestinationSection form={form.destination} search={submission.all(form.destination.lists.search)[0] ?? ""} />
          {(hasEnds || form.mapping.rows.length > 0) && (
            <>
              <MappingSection form={form} />
              <ModeSection input={form.mode} />
              <ScheduleSection form={form.schedule} />
              <NameSection form={form} isNew={isNew} />
              <SettingsSection form={form} />
            </>
          )}
        </div>
        <div id="result">
          <Card id="preview" title="Preview">
            {repeated && (
              <Notice tone="warn">
                <Text text={`Another row already has ${repeated}, so that change was not made.`} />
              </Notice>
            )}
            <PreviewOf state={preview} />
            <UpdateButton>Update the preview</UpdateButton>
            <div id="finish" class="stack tight">
              <SaveButton />
              <p class="muted small">{PLANNING}</p>
              <Button look="quiet" small name="intent" value="json">
                Edit as JSON
              </Button>
            </div>
          </Card>
        </div>
      </Form>
      <script type="module" src={editorScript.path} />
    </CurrentEditor.Provider>
  );
}

/** `typed` is a text that could not be read as a definition. */
export function JsonForm({ action, carried, notices, working, typed }: Shared & { typed?: string }) {
  const text = typed ?? JSON.stringify(working, null, 2);
  return (
    <Form action={action} values={{ ...carried, definition: JSON.stringify(working) }}>
      {notices}
      <Card>
        <TextArea
          name="json"
          label="Definition, as JSON"
          hint={PLANNING}
          class="code"
          rows={Math.min(text.split("\n").length + 1, 30)}
          spellcheck={false}
        >
          {text}
        </TextArea>
        <div class="row">
          <SaveButton />
          <Button name="intent" value="update">
            Back to the form
          </Button>
        </div>
      </Card>
    </Form>
  );
}
