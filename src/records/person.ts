import { invalidInput } from "../errors.ts";
import { internationalPhone } from "./phones.ts";
import { foldMatch } from "./values.ts";

/** What names one person in every system: a folded address, or a phone number as E.164. */
export interface Person {
  kind: "email" | "phone";
  value: string;
}

export function personOf(match: string): Person | undefined {
  const value = foldMatch(match);
  if (/^[^\s@]+@[^\s@]+$/.test(value) && value.length <= 320 && !value.includes("\0")) return { kind: "email", value };
  const phone = internationalPhone(value);
  return phone ? { kind: "phone", value: phone } : undefined;
}

export function requirePerson(match: string): Person {
  const person = personOf(match);
  if (person) return person;
  const cause = "this is not one email address, or a phone number with its country code.";
  throw invalidInput(
    "match",
    cause,
    "Give one such as ada@example.com or +33612345678. An id differs between systems.",
  );
}

/** Whether a field that holds an address or a phone number holds this person's. */
export function isPerson({ kind, value }: Person, held: unknown): boolean {
  const text = String(held ?? "");
  return (kind === "email" ? foldMatch(text) : internationalPhone(text.trim(), true)) === value;
}
