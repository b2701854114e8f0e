// A contact that a sync delivered can have been deleted in Brevo since. Its next update then creates it again.
import type { Api } from "../api.ts";
import { findContacts } from "./finding.ts";
import { type Row, withOptOuts } from "./row.ts";
import { guardRows, newBuyersAmong } from "./suppression.ts";

/** The time between noting a buyer and the write that unblocks them. */
const SAME_WRITE_MS = 60_000;

/** The engine has decided the lists of a new contact, and of one whose address changes. */
export function noteListsIfGone(row: Row, listIds: number[]): void {
  if (!row.known || row.formerly || row.fault || row.blocks.emailBlacklisted) return;
  const others = row.listIds.length === 0 ? listIds : listIds.filter((id) => !row.listIds.includes(id));
  if (others.length > 0) row.listsIfGone = others;
}

/** Puts `rows` on their `listsIfGone`, but for those that the person unsubscribed from or a proposal took them off. */
export async function rejoinLists(api: Api, rows: Row[]): Promise<void> {
  const joining = rows.filter(({ listsIfGone }) => listsIfGone);
  if (joining.length === 0) return;
  const emails = joining.map(({ email }) => email);
  const overridden = await api.host.overridden("contacts", "email", emails);
  for (const row of joining) {
    const { left = [] } = overridden.get(row.email) ?? {};
    row.listIds = [...row.listIds, ...(row.listsIfGone ?? []).filter((id) => !left.includes(String(id)))];
    row.listsIfGone = undefined;
  }
  await guardRows(api, joining);
}

/** The rows that create the contacts of `gone`, each with its lists and its recorded opt-outs. */
export async function recreated(api: Api, gone: Row[]): Promise<Row[]> {
  await rejoinLists(api, gone);
  return gone.map(({ recorded = [], ...row }) => withOptOuts({ ...row, known: false }, recorded));
}

/**
 * An order can create a deleted contact before the sync's next update does. Such a contact joins the lists only while it
 * is as the order left it, since otherwise a person may have taken it off them. Gives the addresses that were noted.
 */
export async function relistNewBuyers(api: Api, rows: Row[]): Promise<string[]> {
  const listing = rows.filter(({ listIds, listsIfGone }) => listIds.length > 0 || listsIfGone);
  const emailsOf = (some: Row[]) => some.map(({ email }) => email);
  const notedAt = await newBuyersAmong(api, emailsOf(listing));
  const delivered = listing.filter(({ email, listsIfGone }) => listsIfGone && notedAt.has(email));
  const contacts = await findContacts(api, emailsOf(delivered));
  const untouched = delivered.filter(({ email }) => {
    const found = contacts.get(email);
    if (!found?.modifiedAt || found.listIds?.length || found.emailBlacklisted) return false;
    const sinceNoteMs = Date.parse(found.modifiedAt) - (notedAt.get(email) ?? 0);
    return found.modifiedAt === found.createdAt || sinceNoteMs < SAME_WRITE_MS;
  });
  await rejoinLists(api, untouched);
  return [...notedAt.keys()];
}
