// Brevo forgets an opt-out when the contact is deleted, so the connection's suppression list stores those that it has
// seen or written. While a contact exists, Brevo is authoritative and the list is updated to match it.
import { HOUR_MS } from "../../../time.ts";
import type { OptOuts } from "../../contract/connector.ts";
import type { Api } from "../api.ts";
import { type Contact, emailOf, isListOptOut, joinable, optOutsOf } from "./contact.ts";
import type { Row } from "./row.ts";

/** A block that Countersign set by itself is no opt-out, so it is stored under a key that is no address. */
const ownBlockKey = (email: string) => `own block ${email}`;

/** An unsubscribe from one list cannot be written to a new contact, so it is stored under a key that no read replaces. */
const leftListsKey = (email: string) => `left lists ${email}`;

/** Marks a mailable contact that an order made, until a sync has put it on its lists. */
const newBuyerKey = (email: string) => `new buyer ${email}`;

/** A contact that was created further than this from our own attempt is not the one that we blocked. */
const SAME_CREATION_MS = HOUR_MS;

/** Notes that Countersign is about to create this contact blocked. */
export function noteOwnBlock(api: Api, email: string): Promise<void> {
  return api.host.noteOptOuts(new Map([[ownBlockKey(email), [String(api.host.now())]]]), "replace");
}

export function forgetOwnBlocks(api: Api, emails: string[]): Promise<void> {
  return api.host.noteOptOuts(new Map(emails.map((email) => [ownBlockKey(email), []])), "replace");
}

/** When Countersign blocked any of `emails` by itself, for those that are not known to have opted out since. */
export async function ownBlocksAmong(api: Api, emails: string[]): Promise<Map<string, number>> {
  const notes = await api.host.recallOptOuts(emails.map(ownBlockKey));
  const noted = notes.size === 0 ? [] : emails.filter((email) => notes.has(ownBlockKey(email)));
  const recorded = await api.host.recallOptOuts(noted);
  const own = noted.filter((email) => !recorded.get(email)?.includes("email"));
  return new Map(own.map((email) => [email, Number(notes.get(ownBlockKey(email))?.[0])]));
}

export async function noteNewBuyers(api: Api, emails: string[]): Promise<void> {
  const notes = new Map(emails.map((email) => [newBuyerKey(email), [String(api.host.now())]]));
  if (notes.size > 0) await api.host.noteOptOuts(notes, "replace");
}

export async function forgetNewBuyers(api: Api, emails: string[]): Promise<void> {
  if (emails.length > 0) await api.host.noteOptOuts(new Map(emails.map((each) => [newBuyerKey(each), []])), "replace");
}

/** When an order made any of `emails` a mailable contact. */
export async function newBuyersAmong(api: Api, emails: string[]): Promise<Map<string, number>> {
  if (emails.length === 0) return new Map();
  const notes = await api.host.recallOptOuts(emails.map(newBuyerKey));
  const noted = notes.size === 0 ? [] : emails.filter((email) => notes.has(newBuyerKey(email)));
  return new Map(noted.map((email) => [email, Number(notes.get(newBuyerKey(email))?.[0])]));
}

/** Every contact that is read passes through here. It also sets `awaitsConsent` on them. */
export async function noteSeen(api: Api, contacts: Contact[]): Promise<void> {
  const blocked = contacts.flatMap((each) => (each.emailBlacklisted && emailOf(each)) || []);
  const own = await ownBlocksAmong(api, blocked);
  const seen: OptOuts = new Map();
  for (const each of contacts) {
    const email = emailOf(each);
    if (!email) continue;
    const apartMs = Math.abs(Date.parse(each.createdAt ?? "") - (own.get(email) ?? Number.NaN));
    if (apartMs < SAME_CREATION_MS) Object.assign(each, { emailBlacklisted: null, awaitsConsent: true });
    else seen.set(ownBlockKey(email), []);
    seen.set(email, optOutsOf(each));
  }
  await api.host.noteOptOuts(seen, "replace");
}

/**
 * Adds the blocks that `rows` will write to the suppression list, and marks the rows that lack an opt-out which is on
 * that list.
 */
export async function guardRows(api: Api, rows: Row[]): Promise<void> {
  const keysOf = ({ email, listIds, renameFrom }: Row) =>
    listIds.length > 0 || renameFrom ? [email, leftListsKey(renameFrom ?? email)] : email;
  const recorded = await api.host.recallOptOuts(rows.flatMap(keysOf));
  const written: OptOuts = new Map();
  for (const row of rows) {
    const notes = [row.leftLists, recorded.get(leftListsKey(row.renameFrom ?? row.email)), recorded.get(row.email)];
    const left = notes.flatMap((each) => each?.filter(isListOptOut) ?? []);
    if (left.length > 0) {
      written.set(leftListsKey(row.email), left);
      row.listIds = joinable(row.listIds, left);
    }
    const { emailBlacklisted, smsBlacklisted } = row.blocks;
    const carried = [...(emailBlacklisted ? ["email"] : []), ...(smsBlacklisted ? ["sms"] : [])];
    if (carried.length > 0) written.set(row.email, carried);
    const optOuts = recorded.get(row.email);
    if (!optOuts || optOuts.every((channel) => carried.includes(channel))) continue;
    row.recorded = optOuts;
  }
  await api.host.noteOptOuts(written, "add");
}
