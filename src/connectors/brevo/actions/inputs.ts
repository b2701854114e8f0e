import { z } from "zod";
import { listed, plural } from "../../../wording.ts";
import type { TouchedRecord } from "../../contract/action.ts";
import type { Api } from "../api.ts";
import { isListOptOut } from "../contacts/contact.ts";
import { allOf, matching, type Reference } from "../lists.ts";

export const address = z
  .string()
  .trim()
  .toLowerCase()
  .max(320)
  .pipe(z.email({ pattern: z.regexes.unicodeEmail }));
export const label = z.string().trim().min(1).max(255);
export const values = z.record(z.string().max(200), z.unknown());

/** How many people a preview shows. */
export const SHOWN = 20;

export function people(emails: string[]): string {
  return emails.length === 1 ? (emails[0] as string) : plural(emails.length, "contact");
}

export function listInWords(list: Reference): string {
  return typeof list === "number" ? `list ${list}` : `the list ${list}`;
}

/** A list's name, unless it is given by an id that no list has. */
export async function nameOf(api: Api, list: Reference): Promise<Reference> {
  return typeof list === "number" ? (matching(await allOf(api, "lists"), list)[0]?.name ?? list) : list;
}

/** Such as "email and the list News". */
export async function optOutsInWords(api: Api, optOuts: string[]): Promise<string> {
  const inWords = async (each: string) =>
    isListOptOut(each) ? listInWords(await nameOf(api, Number(each.split(" ")[1]))) : each;
  return listed(await Promise.all(optOuts.map(inWords)));
}

/** A list's name and size for an approver. It need not exist yet, since a proposal ahead of this one may create it. */
export async function describeList(api: Api, list: Reference): Promise<{ id?: number; words: string }> {
  const all = await allOf(api, "lists");
  const [found] = matching(all, list);
  if (!found) return { words: `${list} (no such list yet; applying fails unless it exists by then)` };
  const details = [
    // Lists can share a name.
    ...(matching(all, found.name).length > 1 ? [`number ${found.id}`] : []),
    ...(found.uniqueSubscribers === undefined ? [] : [plural(found.uniqueSubscribers, "member")]),
  ];
  return { id: found.id, words: details.length > 0 ? `${found.name} (${details.join(", ")})` : found.name };
}

export function touchedContact(email: string, change: Partial<TouchedRecord>): TouchedRecord {
  return { stream: "contacts", identity: { fields: ["email"] }, ...change, before: { ...change.before, email } };
}
