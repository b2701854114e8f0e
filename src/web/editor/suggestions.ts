// Pairs of fields whose names say that they mean the same.
import { copiedField } from "../../engine/definition/other-fields.ts";
import type { Field } from "../../records/values.ts";
import { OTHER_FIELDS } from "../../state/resolution.ts";
import type { Outlines } from "./outlines.ts";
import type { Working } from "./working.ts";

const SYNONYMS = [
  "email emailaddress mail customeremail",
  "firstname givenname forename prenom vorname nombre nome",
  "lastname familyname surname nom nachname apellidos cognome sobrenome",
  "phone phonenumber mobile mobilephone telephone sms",
  "zip zipcode postcode postalcode",
  "company companyname organisation organization",
].map((line) => line.split(" "));

const OPTS_OUT = /^(email)?(unsubscribed|optedout|optout)$/;

const letters = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The source field that `target` most likely takes. */
export function likelySource(target: Pick<Field, "name" | "optOut">, fields: Field[]): string | undefined {
  const wanted = letters(target.name);
  const alike = [wanted, ...(SYNONYMS.find((group) => group.includes(wanted)) ?? [])];
  const byName = alike.flatMap((each) => fields.find(({ name }) => letters(name) === each) ?? [])[0];
  if (byName || !target.optOut || !wanted.includes("email")) return byName?.name;
  return fields.find(({ name, type }) => type === "boolean" && OPTS_OUT.test(letters(name)))?.name;
}

/** Each is a destination field that is not mapped yet, and a source field that is not used yet. */
export function suggestedPairs(working: Working, outlines: Outlines): [string, string][] {
  const { source, destination, mapping } = working;
  const written = outlines.written(working);
  if (!written || Object.hasOwn(mapping, OTHER_FIELDS)) return [];
  const used = new Set(Object.values(mapping).map(copiedField));
  const unused = outlines.fields(source).filter(({ name }) => !used.has(name));
  // A destination that takes any field, or has none yet, gets the source's own names.
  const isOpen = written.fields === null || (written.fields.length === 0 && destination.create);
  const targets = isOpen ? outlines.ownFields(source) : (written.fields ?? []);
  return targets.flatMap((target): [string, string][] => {
    const from = Object.hasOwn(mapping, target.name) ? undefined : likelySource(target, unused);
    return from ? [[target.name, from]] : [];
  });
}

export const ADD_ALL = "suggested";
export const intentFor = (target: string) => `${ADD_ALL}:${target}`;

/** Adds the pairs whose buttons were pressed. */
export function withSuggested(working: Working, outlines: Outlines, intents: string[]): Working {
  if (!intents.some((intent) => intent.startsWith(ADD_ALL))) return working;
  const isWanted = (target: string) => intents.includes(ADD_ALL) || intents.includes(intentFor(target));
  const pairs = suggestedPairs(working, outlines).filter(([target]) => isWanted(target));
  return { ...working, mapping: { ...working.mapping, ...Object.fromEntries(pairs) } };
}
