// The editor's controls, each for one input of its form.
import { type Child, createContext, type PropsWithChildren, useContext } from "hono/jsx";
import { Button, Choice, Field, Select } from "../design/forms.tsx";
import { Card } from "../design/parts.tsx";
import { spelledOut } from "../words.ts";
import { ANOTHER_NAME, type Input, type namesForm, type Press } from "./form/place.ts";
import type { Setting } from "./form/settings.ts";
import { type Label, type Section, sections } from "./labels.ts";
import type { Outlines } from "./outlines.ts";
import type { Working } from "./working.ts";

export interface Editor {
  /** Where the form is posted. */
  action: string;
  working: Working;
  outlines: Outlines;
  /** The label of each connection, by its name. */
  connections: [string, string][];
  /** The controls in which the person wants to type a name. */
  typing: Set<string>;
  /** The shared lists of suggestions that are on the page so far, by their names. */
  suggestionLists: Map<string, string>;
}

export const CurrentEditor = createContext<Editor | null>(null);
const CurrentSection = createContext<Section | "preview">("preview");

export const useEditor = () => useContext(CurrentEditor) as Editor;

/** A longer list of names is searched by typing. */
const MOST_IN_A_LIST = 200;

type ButtonProps = Parameters<typeof Button>[0];

/** Posts the form and shows it again. Without the script, the page then opens at this section. */
export function EditButton({ intent, ...button }: { intent: string } & ButtonProps) {
  const address = `${useEditor().action}#${useContext(CurrentSection)}`;
  return <Button small name="intent" value={intent} formaction={address} data-edits {...button} />;
}

/** The script makes it needless, and hides it. */
export function UpdateButton({ children = "Update" }: { children?: string }) {
  return (
    <div class="row manual">
      <EditButton intent="update">{children}</EditButton>
    </div>
  );
}

export function SectionCard({ id, lead, children }: PropsWithChildren<{ id: Section; lead?: string }>) {
  return (
    <CurrentSection.Provider value={id}>
      <Card id={id} title={sections[id]} lead={lead}>
        {children}
        <UpdateButton />
      </Card>
    </CurrentSection.Provider>
  );
}

export function AddButton({ to, children }: { to: { add: Press }; children: string }) {
  return (
    <div class="row">
      <EditButton intent={to.add.intent} look="quiet">
        + {children}
      </EditButton>
    </div>
  );
}

/** Controls side by side, with the button that removes them. `name` tells the row from its neighbours. */
export function Row({ name, remove, children }: PropsWithChildren<{ name: string; remove?: Press }>) {
  return (
    <fieldset class="editor-row" aria-label={name}>
      <div class="controls">{children}</div>
      {remove && <RemoveButton press={remove} name={name} />}
    </fieldset>
  );
}

export function RemoveButton({ press, name }: { press: Press; name: string }) {
  return (
    <EditButton intent={press.intent} look="quiet" aria-label={`Remove: ${name}`}>
      Remove
    </EditButton>
  );
}

interface Bound {
  input: Input;
  label: Child;
  hint?: Child;
}

/** `suggestions` are offered as one types. Boxes with the same ones share a list. */
export function TextBox({
  input,
  suggestions = [],
  ...rest
}: Bound & { suggestions?: string[] } & Omit<Parameters<typeof Field>[0], "name">) {
  const { suggestionLists } = useEditor();
  const key = JSON.stringify(suggestions);
  const isFirst = suggestions.length > 0 && !suggestionLists.has(key);
  if (isFirst) suggestionLists.set(key, `${input.name}-suggestions`);
  const list = suggestionLists.get(key);
  return (
    <>
      <Field name={input.name} value={input.text} list={list} autocomplete="off" autocapitalize="off" {...rest} />
      {isFirst && (
        <datalist id={list}>
          {suggestions.map((each) => (
            <option value={each} />
          ))}
        </datalist>
      )}
    </>
  );
}

/** The present value is always among the choices, so that a browser cannot send another in its place. */
export function Menu({ input, choices, ...rest }: Bound & { choices: Iterable<readonly [string, string]> }) {
  const options = new Map(choices);
  const present = options.has(input.text) ? [] : [[input.text, input.text || "Choose…"] as const];
  return <Select name={input.name} value={input.text} options={new Map([...present, ...options])} {...rest} />;
}

export const asChoices = (names: string[]) => names.map((name) => [name, name] as const);

interface NameProps extends Bound {
  names: string[] | undefined;
  /** What the empty choice means, where it means something. */
  none?: string;
  /** The choice that leads to a text box. */
  another?: string | false;
}

/** A choice among `names`. It is a text box where they are unknown or many, or where the name is not one of them. */
export function NamePicker({ names = [], none, another = "Another name…", ...bound }: NameProps) {
  const { name, text } = bound.input;
  const isListed = names.length > 0 && names.length <= MOST_IN_A_LIST && (text === "" || names.includes(text));
  if (!isListed || useEditor().typing.has(name)) return <TextBox {...bound} suggestions={names} placeholder={none} />;
  const choices = [
    ...(none ? [["", none] as const] : []),
    ...asChoices(names),
    ...(another ? [[ANOTHER_NAME, another] as const] : []),
  ];
  return <Menu {...bound} choices={choices} />;
}

/** One name, or with `several` any number of them. */
export function NamesPicker({
  form,
  several,
  label,
  hint,
  none,
  names,
}: Omit<NameProps, "input" | "label"> & { form: ReturnType<typeof namesForm>; several: boolean; label: string }) {
  return (
    <div class="stack tight">
      {form.rows.map(({ input, remove }, index) =>
        index === 0 ? (
          <NamePicker input={input} label={label} hint={hint} names={names} none={none} />
        ) : (
          <Row name={`${label}, field ${index + 1}`} remove={remove}>
            <NamePicker input={input} label="Together with" names={names} />
          </Row>
        ),
      )}
      {several && form.rows[0]?.input.text && <AddButton to={form}>Add a second field</AddButton>}
    </div>
  );
}

/** The hidden field says that the box was on the page, since a browser leaves out one that is not ticked. */
export function Tick({ input, ...rest }: Bound) {
  return (
    <div>
      <input type="hidden" name={input.name} value="" />
      <Choice id={input.name} name={input.name} value="yes" checked={input.text === "yes"} {...rest} />
    </div>
  );
}

/** The control that a property of a schema calls for. */
export function SettingControl({ name, input, words }: { name: string; input: Setting; words?: Label }) {
  const { type, title, description, enum: values } = input.property;
  const { label, hint, choices = {} } = words ?? { label: title ?? spelledOut(name), hint: description };
  if (type === "boolean") return <Tick input={input} label={label} hint={hint} />;
  if (values) {
    const all = ["", ...values.map(String)].map(
      (each) => [each, choices[each] ?? spelledOut(each || "default")] as const,
    );
    return <Menu input={input} label={label} hint={hint} choices={all} />;
  }
  const isNumber = type === "number" || type === "integer";
  const isJson = type === "array" || type === "object";
  const told = [hint, isJson && "Written as JSON"].filter(Boolean).join(" · ");
  return <TextBox input={input} label={label} hint={told} inputmode={isNumber ? "decimal" : undefined} />;
}
