import { listed } from "../../../wording.ts";
import { Text } from "../../design/value.tsx";
import { SectionCard, SettingControl, TextBox, useEditor } from "../controls.tsx";
import type { DefinitionForm } from "../form/definition.ts";
import { settingLabels } from "../labels.ts";
import { relationsOf } from "../working.ts";

/** A sync that exists keeps its name. */
export function NameSection({ form, isNew }: { form: DefinitionForm; isNew: boolean }) {
  return (
    <SectionCard id="naming">
      {isNew && (
        <TextBox
          input={form.name}
          label="Name of the sync"
          hint="Letters, digits, _ and -. It cannot be changed later."
        />
      )}
      <TextBox input={form.description} label="Description (optional)" autocapitalize="sentences" />
    </SectionCard>
  );
}

export function SettingsSection({ form }: { form: DefinitionForm }) {
  const { working } = useEditor();
  const settings = Object.entries({ ...form.settings, ...form.guards });
  const count = settings.filter(([, { text }]) => text).length;
  const kept = [
    ...Object.keys(working.scopes ?? {}).map((name) => `the scope “${name}”`),
    ...relationsOf(working.source).flatMap(([name, { fields }]) => (fields ? `the choice of fields for ${name}` : [])),
  ];
  return (
    <SectionCard id="settings">
      {kept.length > 0 && (
        <p id="kept" class="muted">
          <Text text={`Kept unchanged, and edited only as JSON: ${listed(kept)}.`} />
        </p>
      )}
      <details id="more">
        <summary>Undo, audits, and the limits past which changes wait{count > 0 && ` (${count} set)`}</summary>
        <div class="controls wide">
          {settings.map(([name, input]) => (
            <SettingControl name={name} input={input} words={settingLabels[name]} />
          ))}
        </div>
      </details>
    </SectionCard>
  );
}
