import { isObject } from "../../../records/json.ts";
import type { Field } from "../../../records/values.ts";
import { OTHER_FIELDS } from "../../../state/resolution.ts";
import { listed } from "../../../wording.ts";
import { TextArea } from "../../design/forms.tsx";
import { Text } from "../../design/value.tsx";
import { ruleText } from "../../syncs/definition-text.ts";
import {
  AddButton,
  asChoices,
  EditButton,
  Menu,
  NamePicker,
  NamesPicker,
  Row,
  SectionCard,
  SettingControl,
  TextBox,
  Tick,
  useEditor,
} from "../controls.tsx";
import type { DefinitionForm } from "../form/definition.ts";
import type { EntryForm, MappingForm } from "../form/mapping.ts";
import { MATCH_LABEL, ruleLabels } from "../labels.ts";
import { fieldNamed, namesOf } from "../outlines.ts";
import { ADD_ALL, intentFor, suggestedPairs } from "../suggestions.ts";

const SUGGESTED = 12;

const origins = Object.entries({
  from: "A field of the source",
  value: "A fixed value",
  template: "A text made of fields",
});

export function MappingSection({ form }: { form: DefinitionForm }) {
  const { working, outlines } = useEditor();
  const written = outlines.written(working);
  const mapped = Object.keys(working.mapping).filter((name) => name && name !== OTHER_FIELDS);
  const usualMatch = written?.defaultMatchOn.length ? `The usual (${listed(written.defaultMatchOn)})` : undefined;
  const isFixed = written?.keyless || written?.matchOn?.length === 1;
  const matchOn = [working.destination.matchOn ?? []].flat();
  return (
    <SectionCard id="mapping" lead="What each field of the destination is filled with.">
      <Entries form={form.mapping} sources={outlines.fields(working.source)} targets={written?.fields ?? []} />
      <Suggestions />
      {(outlines.read(working.source)?.fields || form.otherFields.value) && (
        <Tick input={form.otherFields} label="Also send every other field, under its own name" />
      )}
      {isFixed && matchOn.every((name) => written.defaultMatchOn.includes(name)) ? (
        usualMatch && <p class="muted small">{`${MATCH_LABEL} ${listed(written.defaultMatchOn)}.`}</p>
      ) : (
        <NamesPicker
          form={form.destination.matchOn}
          several={written?.matchesSeveral === true}
          label={MATCH_LABEL}
          hint="The field by which the sync finds a record that is already there."
          names={written?.matchOn ?? (form.otherFields.value ? namesOf(written?.fields ?? []) : mapped)}
          none={usualMatch}
        />
      )}
    </SectionCard>
  );
}

function Suggestions() {
  const { working, outlines } = useEditor();
  const pairs = suggestedPairs(working, outlines);
  if (pairs.length === 0) return null;
  return (
    <fieldset id="suggestions">
      <legend>Suggested by their names</legend>
      <div class="row">
        {pairs.slice(0, SUGGESTED).map(([target, from]) => (
          <EditButton intent={intentFor(target)}>
            <Text text={`+ ${target} from ${from}`} />
          </EditButton>
        ))}
        {pairs.length > 1 && <EditButton intent={ADD_ALL} look="quiet">{`Add all ${pairs.length}`}</EditButton>}
      </div>
    </fieldset>
  );
}

interface Sides {
  sources: Field[];
  targets: Field[];
  /** The field whose items are mapped. */
  within?: string;
}

function Entries({ form, ...sides }: Sides & { form: MappingForm }) {
  const { working, outlines } = useEditor();
  const { sources, targets, within } = sides;
  const taken = new Set(form.rows.map(({ key }) => key.text));
  const another = outlines.written(working)?.createsFields ? "A new field…" : undefined;
  const rows = form.rows.filter(({ key }) => within || key.text !== OTHER_FIELDS);
  return (
    <div>
      {rows.map((entry) => {
        const target = entry.key.text;
        const free = namesOf(targets).filter((name) => name === target || !taken.has(name));
        return (
          <div class="entry">
            <Row name={`${target || "New field"}${within ? ` of ${within}` : ""}`} remove={entry.remove}>
              <NamePicker
                input={entry.key}
                label={within ? "Part of each item" : "Destination field"}
                names={free}
                another={another}
              />
              <Content entry={entry} sources={sources} />
            </Row>
            {target && <Rules entry={entry} {...sides} />}
          </div>
        );
      })}
      <AddButton to={form}>{within ? "Add a part of each item" : "Add a field"}</AddButton>
    </div>
  );
}

function Content({ entry: { origin, content, declared }, sources }: { entry: EntryForm; sources: Field[] }) {
  if (origin.text === "from") return <NamePicker input={content} label="Filled from" names={namesOf(sources)} />;
  if (origin.text === "template") {
    const hint = `Put fields in double braces, as in {{ ${sources[0]?.name ?? "name"} }}.`;
    // A browser drops the first line break of a text area.
    return (
      <TextArea name={content.name} label="The text" hint={hint} spellcheck={false}>{`\n${content.text}`}</TextArea>
    );
  }
  const bound = { input: content, label: "Always" };
  if (declared?.type === "boolean") return <Menu {...bound} choices={Object.entries({ true: "Yes", false: "No" })} />;
  return declared?.options ? <Menu {...bound} choices={asChoices(declared.options)} /> : <TextBox {...bound} />;
}

/** The rules that bear only on values of some types. */
const ruleTypes: Record<string, string[]> = {
  format: ["date", "datetime"],
  decimal: ["number"],
  country: ["phone"],
  countryFrom: ["phone"],
};

function Rules({ entry, sources, within }: Sides & { entry: EntryForm }) {
  const { working, outlines } = useEditor();
  const { settings, declared, content, origin, map, items, itemField, key } = entry;
  const { from: _, value: __, template: ___, each, ...rules } = isObject(entry.value) ? entry.value : {};
  const told = [each !== undefined && "item by item", ruleText(rules)].filter(Boolean).join(", ");
  const type = settings.as?.text || declared?.type || "";
  const bears = (name: string) => (name === "write" ? !within : (ruleTypes[name]?.includes(type) ?? true));
  const order = (name: string) => Object.keys(ruleLabels).indexOf(name) >>> 0;
  const shown = Object.entries(settings)
    .filter(([name, { text }]) => text || bears(name))
    .sort(([a], [b]) => order(a) - order(b));
  const mayBeList = origin.text === "from" && /^(array|json)$/.test(fieldNamed(sources, content.text)?.type ?? "json");
  const itemFields = outlines.itemFields(working.source, content.text);
  return (
    <details>
      <summary class="small">
        Rules<span class="unseen"> for {key.text}</span>
        {told && (
          <span class="muted regular">
            : <Text text={told} />
          </span>
        )}
      </summary>
      <fieldset class="group stack" aria-label={`Rules for ${key.text}`}>
        {declared?.description && (
          <p class="muted small">
            <Text text={declared.description} />
          </p>
        )}
        <div class="controls wide">
          <Menu input={origin} label="It is filled with" choices={origins} />
          {shown.map(([name, input]) =>
            name === "countryFrom" ? (
              <NamePicker input={input} label={ruleLabels[name]?.label} names={namesOf(sources)} none="No field" />
            ) : (
              <SettingControl name={name} input={input} words={ruleLabels[name]} />
            ),
          )}
        </div>
        <div class="stack tight">
          {map.rows.map((pair, index) => (
            <Row name={`Translation ${index + 1} for ${key.text}`} remove={pair.remove}>
              <TextBox input={pair.key} label="The value" />
              <TextBox input={pair.becomes} label="Becomes" suggestions={declared?.options} />
            </Row>
          ))}
          {map.rows.length > 0 && <p class="muted small">A value that is not listed is not sent.</p>}
          <AddButton to={map}>Translate a value</AddButton>
        </div>
        {(mayBeList || each !== undefined) && (
          <div class="stack tight">
            {items.rows.length === 0 && (
              <NamePicker
                input={itemField}
                label="Of each item of a list, send"
                names={namesOf(itemFields)}
                none="The whole item"
              />
            )}
            <Entries form={items} sources={itemFields} targets={[]} within={key.text} />
          </div>
        )}
      </fieldset>
    </details>
  );
}
