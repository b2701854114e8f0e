/** SQL text with its bound values. Every value travels as text and is cast in the statement. */
export interface Statement {
  text: string;
  values: string[];
}

/** Binds a value and gives its place in the statement. `type` comes from the catalogue or from our own code. */
export type Bind = (value: string | number, type?: string) => string;

export function statement(write: (bind: Bind) => string): Statement {
  const values: string[] = [];
  const text = write((value, type = "text") => `$${values.push(String(value))}::${type}`);
  return { text, values };
}

export function quote(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

/** A list as one value, to be bound as an array. */
export function arrayOf(items: readonly (string | number)[]): string {
  return `{${items.map((item) => `"${String(item).replace(/["\\]/g, "\\$&")}"`).join(",")}}`;
}

export function allOf(conditions: (string | undefined | false)[]): string {
  return conditions.flatMap((each) => (each ? [`(${each})`] : [])).join(" and ") || "true";
}
