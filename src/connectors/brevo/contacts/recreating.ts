// A contact that a sync delivered can have been deleted in Brevo since. Its next update then creates it again.
import type { Api } from "../api.ts";
import { type Row, withOptOuts } from "./row.ts";
import { guardRows } from "./suppression.ts";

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
