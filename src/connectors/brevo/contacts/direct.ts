// The routes that answer at once: one contact at a time, and batch updates.

import type { Brevo } from "@getbrevo/brevo";
import type { Outcome } from "../../contract/destination.ts";
import type { Reply } from "../../contract/http.ts";
import { bisect } from "../../shared/bisect.ts";
import { chunks } from "../../shared/chunks.ts";
import { type Api, errorOf } from "../api.ts";
import { PHONES } from "../attributes.ts";
import { requireListsRemain } from "../lists.ts";
import { contactPath } from "./contact.ts";
import { findContact } from "./finding.ts";
import { bodyOf, type Row, withOptOuts } from "./row.ts";

export const BATCH = 100;
/** Halving a refused batch that is this small costs more than sending its rows one by one. */
const SMALLEST_SPLIT = 4;
const REFUSALS = [400, 404];

export type Report = (row: Row, outcome: Outcome) => void;

export async function writeEach(api: Api, rows: Row[], report: Report): Promise<void> {
  for (const row of rows) report(row, await writeOne(api, row));
}

/**
 * Updates the contacts that exist. Returns the other rows, with their recorded opt-outs added, so that any route can
 * create them.
 */
export async function updateExisting(api: Api, rows: Row[], report: Report): Promise<Row[]> {
  const gone: Row[] = [];
  for (const part of chunks(rows, BATCH)) await update(api, part, report, gone);
  return gone.map(({ recorded = [], ...row }) => withOptOuts({ ...row, known: false }, recorded));
}

/** A batch creates nothing, and one missing or bad row fails it all. Missing rows go to `gone`. */
async function update(api: Api, rows: Row[], report: Report, gone: Row[]): Promise<void> {
  if (rows.length > 1) {
    const json: Brevo.UpdateBatchContactsRequest = {
      contacts: rows.map((row) => ({ email: row.email, ...bodyOf(row) })),
    };
    const reply = await api.send({ method: "POST", path: "/contacts/batch", json, accept: REFUSALS });
    if (reply.status < 400) {
      for (const row of rows) report(row, { status: "ok", created: false });
      return;
    }
    const indexes = /for index(?:es)?\W*([\d, ]+)/i.exec(errorOf(reply).message)?.[1]?.match(/\d+/g) ?? [];
    const missing = indexes.flatMap((index) => rows[Number(index)] ?? []);
    if (missing.length > 0) {
      gone.push(...missing);
      const present = rows.filter((row) => !missing.includes(row));
      return update(api, present, report, gone);
    }
    if (rows.length > SMALLEST_SPLIT) {
      // Throwing `refused` instead would make the engine resend the rows that earlier requests have delivered.
      await bisect(rows, (half) => update(api, half, report, gone));
      return;
    }
  }
  await writeEach(api, rows, report);
}

async function writeOne(api: Api, given: Row): Promise<Outcome> {
  const { recorded } = given;
  const row = recorded && !(await findContact(api, given.email)) ? withOptOuts(given, recorded) : given;
  const outcome: Outcome = row.fault ? { status: "rejected", reason: row.fault } : await attempt(api, row);
  // An opt-out must be written even if the rest of the row was refused. It is also resent after a rename, because a new
  // address clears it.
  const owed = Object.keys(row.blocks).length > 0 && (outcome.status !== "ok" || row.renameFrom);
  if (owed) {
    const reply = await upsert(api, { ...row, attributes: {}, listIds: [] });
    if (reply.status >= 400 && outcome.status === "ok") return { status: "failed", reason: "opt_out_failed" };
  }
  return outcome;
}

/** An order has made a contact of the new address, so that one takes over the lists of the old in place of a rename. */
async function takeOver(api: Api, row: Row, from: string): Promise<Outcome> {
  const unlinkListIds = (await findContact(api, from))?.listIds ?? [];
  const listIds = row.blocks.emailBlacklisted ? [] : [...new Set([...row.listIds, ...unlinkListIds])];
  const outcome = await attempt(api, { ...row, listIds, renameFrom: undefined });
  if (outcome.status === "ok" && unlinkListIds.length > 0)
    await api.send({ method: "PUT", ...contactPath(from), json: { unlinkListIds }, accept: [404] });
  return outcome;
}

async function attempt(api: Api, row: Row): Promise<Outcome> {
  if (row.renameFrom && row.unblocked) return takeOver(api, row, row.renameFrom);
  const reply = await (row.renameFrom ? rename(api, row, row.renameFrom) : upsert(api, row));
  if (reply.status < 400) return { status: "ok", created: reply.status === 201 };
  if (reply.status === 404 && row.renameFrom) return attempt(api, { ...row, renameFrom: undefined });

  const { code, message, duplicates } = errorOf(reply);
  const phones = PHONES.filter((name) => row.attributes[name]);
  const clashes = duplicates.map((name) => name.toUpperCase());
  if (clashes.length === 0 && code === "duplicate_parameter") clashes.push(...phones);
  if (clashes.length > 0 && clashes.every((name) => phones.includes(name))) {
    // Two people can share a phone, and Brevo then saves nothing of the second.
    const attributes = Object.fromEntries(Object.entries(row.attributes).filter(([name]) => !clashes.includes(name)));
    const retried = await attempt(api, { ...row, attributes });
    return retried.status === "ok" ? { status: "rejected", reason: `duplicate_left_out:${clashes[0]}` } : retried;
  }
  const taken = ["EXT_ID", ...PHONES].find((name) => clashes.includes(name));
  if (taken || (clashes.length > 0 && row.renameFrom))
    return { status: "rejected", reason: `duplicate:${taken ?? "email"}` };
  // An upsert clashes on its own address only when another request created the contact in the same instant.
  if (clashes.includes("EMAIL")) return { status: "failed", reason: "concurrent_write" };
  if (phones.length > 0 && /phone|whatsapp|landline/i.test(message))
    return { status: "rejected", reason: `invalid_phone:${phones[0]}` };
  if (/email/i.test(message)) return { status: "rejected", reason: "invalid_email:email" };
  await requireListsRemain(api, row.listIds);
  if (reply.status === 400) return { status: "rejected", reason: "refused" };
  return { status: "failed", reason: "not_found" };
}

function upsert(api: Api, row: Row): Promise<Reply> {
  const json: Brevo.CreateContactRequest = { email: row.email, ...bodyOf(row), updateEnabled: true };
  return api.send({ method: "POST", path: "/contacts", json, accept: REFUSALS });
}

function rename(api: Api, row: Row, from: string): Promise<Reply> {
  const attributes = { ...row.attributes, EMAIL: row.email };
  const json: Omit<Brevo.UpdateContactRequest, "identifier"> = bodyOf({ ...row, attributes });
  return api.send({ method: "PUT", ...contactPath(from), json, accept: REFUSALS });
}
