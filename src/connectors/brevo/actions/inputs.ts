import { z } from "zod";
import { plural } from "../../../wording.ts";
import type { TouchedRecord } from "../../contract/action.ts";
import type { Api } from "../api.ts";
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

/** A list's name and size for an approver. It need not exist yet, since a proposal ahead of this one may create it. */
export async function describeList(api: Api, list: Reference): Promise<{ id?: number; words: string }> {
  const [found] = matching(await allOf(api, "lists"), list);
  if (!found) return { words: `${list} (no such list yet; applying fails unless it exists by then)` };
  const size = found.uniqueSubscribers === undefined ? "" : `, ${plural(found.uniqueSubscribers, "member")}`;
  return { id: found.id, words: `${found.name} (list ${found.id}${size})` };
}

export function touchedContact(email: string, change: Partial<TouchedRecord>): TouchedRecord {
  return { stream: "contacts", identity: { fields: ["email"] }, ...change, before: { ...change.before, email } };
}
