// Brevo forgets an opt-out when the contact is deleted, so the connection's suppression list stores those that it has
// seen or written. While a contact exists, Brevo is authoritative and the list is updated to match it.
import type { OptOuts } from "../../contract/connector.ts";
import type { Api } from "../api.ts";
import { type Contact, emailOf, listOptOut, optOutsOf } from "./contact.ts";
import type { Row } from "./row.ts";

export async function noteSeen(api: Api, contacts: Contact[]): Promise<void> {
  const seen: OptOuts = new Map();
  for (const each of contacts) {
    const email = emailOf(each);
    if (email) seen.set(email, optOutsOf(each));
  }
  await api.host.noteOptOuts(seen, "replace");
}

/**
 * Adds the blocks that `rows` will write to the suppression list, and marks the rows that lack an opt-out which is on
 * that list.
 */
export async function guardRows(api: Api, rows: Row[]): Promise<void> {
  const recorded = await api.host.recallOptOuts(rows.map(({ email }) => email));
  const written: OptOuts = new Map();
  for (const row of rows) {
    const { emailBlacklisted, smsBlacklisted } = row.blocks;
    const carried = [...(emailBlacklisted ? ["email"] : []), ...(smsBlacklisted ? ["sms"] : [])];
    if (carried.length > 0) written.set(row.email, carried);
    const optOuts = recorded.get(row.email);
    if (!optOuts || optOuts.every((channel) => carried.includes(channel))) continue;
    row.recorded = optOuts;
    row.listIds = joinable(row.listIds, optOuts);
  }
  await api.host.noteOptOuts(written, "add");
}

/** Brevo does not say whether joining a list clears an unsubscribe from it, so we take it that it does. */
export function joinable(listIds: number[], optOuts: string[]): number[] {
  return listIds.filter((id) => !optOuts.includes(listOptOut(id)));
}
