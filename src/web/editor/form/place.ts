// Binds the parts of a definition to a form's controls. Each part gives its controls, and its value after the edits that
// were posted. A control that was not edited leaves its part exactly as it was, and so does a part that has no control.
import { isDeepStrictEqual } from "node:util";
import { type Codec, text } from "./codecs.ts";

/** The choice in a list of names that asks for a text box instead. */
export const ANOTHER_NAME = "(another name)";

export interface Input<T = unknown> {
  name: string;
  /** What the control holds. */
  text: string;
  value: T;
  edited: boolean;
}

export interface Press {
  /** The button's value. */
  intent: string;
  pressed: boolean;
}

export interface Rows<Row, Value> {
  rows: (Row & { remove: Press })[];
  add: Press;
  /** Undefined once the last row has been removed. */
  value: Value | undefined;
}

/** A posted form, and what reading it finds beside the definition. */
export class Submission {
  readonly all: (name: string) => string[];
  /** The controls in which the person wants to type a name. */
  readonly typing = new Set<string>();
  /** The names that were given to a second row, which kept its own. */
  readonly repeated = new Set<string>();

  constructor(all: (name: string) => string[] = () => []) {
    this.all = all;
  }
}

/** A text as a browser sends it back, but for the carriage returns that it adds. */
const asSent = (shown: string) => shown.toWellFormed().replace(/\r\n?/g, "\n").replaceAll("\0", "\ufffd");

export class Place {
  readonly submission: Submission;
  readonly name: string;

  constructor(submission: Submission, name = "") {
    this.submission = submission;
    this.name = name;
  }

  at(key: string | number): Place {
    return new Place(this.submission, this.name ? `${this.name}.${key}` : String(key));
  }

  get posted(): string[] {
    return this.submission.all(this.name);
  }

  /** The last value counts, since a checkbox follows a hidden field that stands for its being unticked. */
  input<T>(key: string, before: T, codec: Codec<T>): Input<T> {
    const { name, posted } = this.at(key);
    const [shown, last] = [codec.show(before), posted.at(-1)];
    const kept = { name, text: shown, value: before, edited: false };
    if (last === ANOTHER_NAME) this.submission.typing.add(name);
    if (last === undefined || last === ANOTHER_NAME) return kept;
    const typed = asSent(last);
    // A box of one line drops line breaks.
    if (typed === asSent(shown) || (!codec.multiline && typed === asSent(shown).replaceAll("\n", ""))) return kept;
    return { name, text: typed, value: codec.read(typed), edited: true };
  }

  button(verb: string): Press {
    const intent = `${verb}:${this.name}`;
    return { intent, pressed: this.submission.all("intent").includes(intent) };
  }

  /** A list, to which a button adds `blank`. */
  rows<T, Row extends { value: T | undefined }>(
    before: T[] | undefined,
    blank: T,
    rowOf: (place: Place, item: T) => Row,
  ): Rows<Row, T[]> {
    const add = this.button("add");
    const rows = (before ?? []).map((item, index) => ({
      ...rowOf(this.at(index), item),
      remove: this.at(index).button("remove"),
    }));
    const items = rows.flatMap<T>(({ value, remove }) => (remove.pressed || value === undefined ? [] : [value]));
    if (add.pressed) items.push(blank);
    if (isDeepStrictEqual(items, before ?? [])) return { rows, add, value: before };
    return { rows, add, value: items.length > 0 ? items : undefined };
  }

  /** An object whose keys are edited too. A new row has the empty key. */
  entries<T, Row extends { value: T }>(
    before: Record<string, T> | undefined,
    blank: T,
    rowOf: (place: Place, item: T, key: string) => Row,
  ): Rows<Row & { key: Input<string> }, Record<string, T>> {
    const add = this.button("add");
    const rows = Object.entries(before ?? {}).map(([was, item], index) => {
      const place = this.at(index);
      const key = place.input("name", was, text);
      return { ...rowOf(place, item, key.value), key, was, remove: place.button("remove") };
    });
    const left = rows.filter(({ remove }) => !remove.pressed);
    const keys = this.#distinct(left.map(({ was, key }) => ({ was, now: key.value })));
    const entries = left.map(({ value }, index) => [keys[index] as string, value] as const);
    if (add.pressed && !keys.includes("")) entries.push(["", blank]);
    if (isDeepStrictEqual(entries, Object.entries(before ?? {}))) return { rows, add, value: before };
    return { rows, add, value: entries.length > 0 ? Object.fromEntries(entries) : undefined };
  }

  /** A row that was given another row's key keeps the one that it had, so that neither is lost. */
  #distinct(keys: { was: string; now: string }[]): string[] {
    const groups = Map.groupBy(keys, ({ now }) => now);
    const clashing = keys.filter(({ was, now }) => was !== now && groups.get(now)?.length !== 1);
    if (clashing.length === 0) return keys.map(({ now }) => now);
    for (const key of clashing) {
      if (key.now) this.submission.repeated.add(key.now);
      key.now = key.was;
    }
    return this.#distinct(keys);
  }
}

/** `before` with the values of these parts, in its own order of keys. An undefined value leaves its key out. */
export function patched<T extends object>(before: T, parts: Record<string, { value: unknown }>): T {
  const changes = Object.entries(parts).map(([key, { value }]) => [key, value] as const);
  const merged = new Map([...Object.entries(before), ...changes]);
  return Object.fromEntries([...merged].filter(([, value]) => value !== undefined)) as T;
}

/** The same for an object that is left out once it has been emptied. */
export function patchedOrNone(before: Record<string, unknown> | undefined, parts: Record<string, { value: unknown }>) {
  const after = patched(before ?? {}, parts);
  if (isDeepStrictEqual(after, before ?? {})) return before;
  return Object.keys(after).length > 0 ? after : undefined;
}

/** One name or several, such as the fields of a key. */
export function namesForm(place: Place, before: string | string[] | undefined) {
  // The first row is always there, and stands for the default while it is empty.
  const shown = [before ?? ""].flat();
  const list = place.rows(shown, "", (row, name) => {
    const input = row.input("name", name, text);
    return { input, value: input.value };
  });
  if (list.value === shown) return { ...list, value: before };
  const [first, ...others] = list.value ?? [];
  return { ...list, value: others.length > 0 ? list.value : first || undefined };
}
