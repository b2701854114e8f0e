import type { Child, JSX, PropsWithChildren } from "hono/jsx";
import { FORM_ID } from "../sent-once.ts";
import { capitalised } from "../words.ts";

/** `danger` is an outlined warning; `destructive` is the main button of something that cannot be undone. */
type Look = { look?: "primary" | "plain" | "danger" | "destructive" | "quiet"; small?: boolean };

const buttonClass = ({ look = "plain", small }: Look) => `button ${look}${small ? " small" : ""}`;

export function Button({ look, small, ...rest }: Look & JSX.IntrinsicElements["button"]) {
  return <button type="submit" class={buttonClass({ look, small })} {...rest} />;
}

export function LinkButton({ look, small, ...rest }: Look & JSX.IntrinsicElements["a"]) {
  return <a class={buttonClass({ look, small })} {...rest} />;
}

type FormProps = PropsWithChildren<{
  action?: string;
  /** Hidden fields. */
  values?: Record<string, string | undefined>;
  class?: string;
}>;

export function Form({ action, values = {}, class: layout = "stack", children }: FormProps) {
  return (
    <form method="post" action={action} class={layout}>
      <input type="hidden" name={FORM_ID} value={crypto.randomUUID()} />
      {Object.entries(values).map(
        ([name, value]) => value !== undefined && <input type="hidden" name={name} value={value} />,
      )}
      {children}
    </form>
  );
}

interface Labelled {
  label: Child;
  name: string;
  hint?: Child;
  /** Needed only where two fields of a page share a name. */
  id?: string;
}

function labelled({ label, name, hint, id = name }: Labelled, control: (attributes: object) => Child) {
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {control({ id, name, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} class="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

export function Field({ label, name, hint, id, ...rest }: Labelled & JSX.IntrinsicElements["input"]) {
  return labelled({ label, name, hint, id }, (attributes) => <input {...attributes} {...rest} />);
}

export function TextArea({ label, name, hint, id, ...rest }: Labelled & JSX.IntrinsicElements["textarea"]) {
  return labelled({ label, name, hint, id }, (attributes) => <textarea rows={2} {...attributes} {...rest} />);
}

/** `options` maps each value to its label. A `Map` keeps its order even where values look like numbers. */
export function Select({
  options,
  value,
  form,
  ...field
}: Labelled & { options: Record<string, string> | Map<string, string>; value?: string; form?: string }) {
  return labelled(field, (attributes) => (
    <select form={form} {...attributes}>
      {[...(options instanceof Map ? options : Object.entries(options))].map(([option, label]) => (
        <option value={option} selected={option === value}>
          {label}
        </option>
      ))}
    </select>
  ));
}

/** A checkbox, or with `type="radio"` a radio button. */
export function Choice({ label, hint, ...rest }: Labelled & JSX.IntrinsicElements["input"]) {
  return (
    <label class="choice">
      <input type="checkbox" {...rest} />
      <span>
        {label}
        {hint && <span class="muted small">{hint}</span>}
      </span>
    </label>
  );
}

/** `hints` maps each value, which is also its label, to what it means. */
export function Radios({
  legend,
  name,
  hints,
  value,
}: Record<"legend" | "name" | "value", string> & { hints: Record<string, string> }) {
  return (
    <fieldset>
      <legend>{legend}</legend>
      {Object.entries(hints).map(([option, hint]) => (
        <Choice
          type="radio"
          name={name}
          value={option}
          label={capitalised(option)}
          hint={hint}
          checked={option === value}
        />
      ))}
    </fieldset>
  );
}

/** A button for an action that cannot be undone. It is inside a collapsed section that first says what it does. */
export function Confirm({ opener, button, children, ...form }: FormProps & { opener: string; button: string }) {
  return (
    <details>
      <summary>{opener}</summary>
      <Form {...form}>
        <p>{children}</p>
        <Button look="danger">{button}</Button>
      </Form>
    </details>
  );
}

/** A form that is one button. */
export function ActionButton({
  action,
  values,
  ...button
}: Omit<FormProps, "class"> & Look & { "aria-label"?: string }) {
  return (
    <Form action={action} values={values} class="row">
      <Button {...button} />
    </Form>
  );
}
