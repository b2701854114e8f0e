// Shows the editor, and answers its form.
import type { Child } from "hono/jsx";
import { OperationError, type PublicError } from "../../errors.ts";
import { connectionsList } from "../../operations/connections/list.ts";
import { requirePermission } from "../../security/caller.ts";
import { ErrorNotice } from "../design/parts.tsx";
import { call, type PageContext, type PostedForm } from "../page-context.ts";
import { attempt, showPage } from "../respond.tsx";
import { connectorTitle } from "../words.ts";
import { EditButton } from "./controls.tsx";
import { withDefaults } from "./defaults.ts";
import { definitionForm } from "./form/definition.ts";
import { Submission } from "./form/place.ts";
import { EditorForm, JsonForm } from "./form.tsx";
import { type Loaded, loadOutlines, loadPreview } from "./load.ts";
import { Outlines } from "./outlines.ts";
import { ProblemNotice } from "./preview.tsx";
import { firstGap, type Problem, problemOf } from "./problems.ts";
import { saveAndPlan } from "./save.tsx";
import { withSuggested } from "./suggestions.ts";
import { carriedDefinition, typedDefinition, type Working } from "./working.ts";

/** What the editor was opened for: a new sync, a recipe, or a sync that exists. */
export interface Opening {
  title: string;
  /** What stands above the form. */
  intro: Child;
  /** The name of the sync, if it exists. */
  existing?: string;
  /** Hidden fields that the opening needs again. */
  carried?: Record<string, string>;
}

interface Editing {
  view: "form" | "json";
  working: Working;
  basis?: string;
  submission?: Submission;
  loaded?: Loaded;
  /** JSON that could not be read. */
  typed?: string;
  notice?: Child;
  /** It gives the page its status. */
  refusal?: PublicError;
}

export const requireEditor = (c: PageContext) => requirePermission(c.var.context.caller, "write", "the editor");

export async function showEditor(c: PageContext, opening: Opening, editing: Editing) {
  const { view, working, basis, submission, typed, notice, refusal } = editing;
  const shared = { action: c.req.path, working, carried: { ...opening.carried, basis } };
  const show = (form: Child) =>
    showPage(
      c,
      { title: opening.title, section: "Syncs", refusal },
      <>
        {opening.intro}
        {form}
      </>,
    );
  if (view === "json") return show(<JsonForm {...shared} notices={notice} typed={typed} />);
  const [{ outlines, faults }, preview, { connections }] = await Promise.all([
    editing.loaded ?? loadOutlines(c, working),
    loadPreview(c, working),
    call(c, connectionsList),
  ]);
  const unreadable = faults.map(({ connection, fault }) => (
    <ErrorNotice error={fault} title={`The choices from ${connection} could not be loaded.`}>
      <p>
        Your edits are kept.{" "}
        <a href="/connections" target="_blank" rel="noopener">
          See the connections in a new tab
        </a>
      </p>
      <EditButton intent="update">Try again</EditButton>
    </ErrorNotice>
  ));
  return show(
    <EditorForm
      {...shared}
      notices={[notice, ...unreadable]}
      isNew={!opening.existing}
      outlines={outlines}
      connections={connections.map(({ name, connector }) => [name, `${name} (${connectorTitle(connector)})`])}
      preview={preview}
      submission={submission}
    />,
  );
}

/** It is read twice, since the streams that it names tell the types of its values. */
async function readEdits(c: PageContext, before: Working, form: PostedForm) {
  const submission = new Submission(form.all);
  const loaded = await loadOutlines(c, definitionForm(before, new Outlines(), submission).value);
  const { outlines } = loaded;
  const edited = withDefaults(before, definitionForm(before, outlines, submission).value, outlines);
  return { working: withSuggested(edited, outlines, form.all("intent")), submission, loaded };
}

export async function answerEditor(c: PageContext, opening: Opening, form: PostedForm) {
  const before = carriedDefinition(form.one("definition") ?? "");
  const [typed] = form.all("json");
  const intent = form.one("intent");
  const basis = opening.existing && (form.one("basis") ?? "unknown");
  // In the JSON view, a path is the best name for a place.
  const refuse = (editing: Editing, refusal: PublicError, problem: Problem = refusal) =>
    showEditor(c, opening, { ...editing, refusal, notice: <ProblemNotice problem={problem} /> });

  let editing: Editing;
  if (typed === undefined) {
    editing = { view: intent === "json" ? "json" : "form", basis, ...(await readEdits(c, before, form)) };
  } else {
    const { value, error } = await attempt(Promise.try(() => withName(typedDefinition(typed), opening)));
    if (error) return refuse({ view: "json", working: before, basis, typed }, error);
    editing = { view: intent === "save" ? "json" : "form", working: value, basis };
  }
  const { working, view, loaded, submission } = editing;
  // An edit may not have been read as it was meant, and the page says so.
  const isInDoubt = Boolean(loaded?.faults.length || submission?.repeated.size);
  if (intent !== "save" || isInDoubt) return showEditor(c, opening, editing);

  const gap = view === "form" && firstGap(working);
  if (gap) return refuse(editing, { code: "invalid_input", message: gap.message }, gap);
  const { value, error } = await attempt(Promise.try(() => saveAndPlan(c, withName(working, opening), basis)));
  if (error) return refuse(editing, error, view === "form" ? problemOf(error) : error);
  if (!("next" in value)) return showEditor(c, opening, { ...editing, ...value });
  return typeof value.next === "string" ? c.redirect(value.next, 303) : value.next;
}

function withName(working: Working, { existing }: Opening): Working {
  if (existing === undefined || working.name === existing) return working;
  const next = `Keep "${existing}", or paste this definition into a new sync.`;
  throw new OperationError("invalid_input", "A sync cannot be given another name.", next);
}
