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
import { IDENTIFIERS, release, transfersTo, without } from "./identifiers.ts";
import { recreated } from "./recreating.ts";
import { bodyOf, type Row } from "./row.ts";

export const BATCH = 100;
/** Halving a refused batch that is this small costs more than sending its rows one by one. */
const SMALLEST_SPLIT = 4;
const REFUSALS = [400, 404];

export type Report = (row: Row, outcome: Outcome) => void;

/** One call of `write`. */
export interface Writing {
  api: Api;
  /** All its rows, whichever route they take. */
  batch: Row[];
  report: Report;
}

export async function writeEach(writing: Writing, rows: Row[]): Promise<void> {
  for (const row of rows) writing.report(row, await writeOne(writing, row));
}

/**
 * Updates the contacts that exist. Returns the other rows, ready for any route to create them.
 */
export async function updateExisting(writing: Writing, rows: Row[]): Promise<Row[]> {
  const gone: Row[] = [];
  for (const part of chunks(rows, BATCH)) await update(writing, part, gone);
  return recreated(writing.api, gone);
}

/** A batch creates nothing, and one missing or bad row fails it all. Missing rows go to `gone`. */
async function update(writing: Writing, rows: Row[], gone: Row[]): Promise<void> {
  const { api, report } = writing;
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
      return update(writing, present, gone);
    }
    if (rows.length > SMALLEST_SPLIT) {
      // Throwing `refused` instead would make the engine resend the rows that earlier requests have delivered.
      await bisect(rows, (half) => update(writing, half, gone));
      return;
    }
  }
  await writeEach(writing, rows);
}

async function writeOne(writing: Writing, given: Row): Promise<Outcome> {
  const { api } = writing;
  const isGone = (given.recorded || given.listsIfGone) && !(await findContact(api, given.email));
  const [row = given] = isGone ? await recreated(api, [given]) : [];
  const outcome: Outcome = row.fault ? { status: "rejected", reason: row.fault } : await attempt(writing, row);
  // An opt-out must be written even if the rest of the row was refused. It is also resent after a rename, because a new
  // address clears it.
  const owed = Object.keys(row.blocks).length > 0 && (outcome.status !== "ok" || row.renameFrom);
  if (owed) {
    const reply = await upsert(api, { ...row, attributes: {}, listIds: [] });
    if (reply.status >= 400 && outcome.status === "ok") return { status: "failed", reason: "opt_out_failed" };
  }
  return outcome;
}

async function attempt(writing: Writing, row: Row): Promise<Outcome> {
  const { api } = writing;
  // An order made a contact of the new address after the lookup, so the change has to be decided again.
  if (row.renameFrom && row.unblocked) return { status: "failed", reason: "concurrent_write", again: true };
  const reply = await (row.renameFrom ? rename(api, row, row.renameFrom) : upsert(api, row));
  if (reply.status < 400) return { status: "ok", created: reply.status === 201 };
  if (reply.status === 404 && row.renameFrom) return attempt(writing, { ...row, renameFrom: undefined });

  const { code, message, duplicates } = errorOf(reply);
  const phones = PHONES.filter((name) => row.attributes[name]);
  const clashes = duplicates.map((name) => name.toUpperCase());
  if (clashes.length === 0 && code === "duplicate_parameter") clashes.push(...phones);
  if (clashes.length > 0 && clashes.every((name) => IDENTIFIERS.includes(name) && row.attributes[name]))
    return writeAround(writing, row, clashes);
  const taken = IDENTIFIERS.find((name) => clashes.includes(name));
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

/**
 * Brevo saves nothing of a row that has another contact's identifier. So the row is saved without `clashes`, and then
 * gets those that it may take. The other contact loses nothing before this one exists.
 */
async function writeAround(writing: Writing, row: Row, clashes: string[]): Promise<Outcome> {
  const { api, batch } = writing;
  const transfers = await transfersTo(api, row, clashes, batch);
  const taken = clashes.filter((name) => !transfers.some((each) => each.name === name));
  // Two people can share a phone. Whoever has the external id is probably this person, so no second contact is made.
  if (taken.includes("EXT_ID") && (row.renameFrom || !(await findContact(api, row.email))))
    return { status: "rejected", reason: "duplicate:EXT_ID" };

  const saved = await attempt(writing, { ...row, attributes: without(row.attributes, clashes) });
  if (saved.status === "failed" || (saved.status === "rejected" && !saved.inPart)) return saved;
  for (const transfer of transfers) {
    await release(api, transfer);
    const attributes = { [transfer.name]: row.attributes[transfer.name] };
    if ((await upsert(api, { ...row, attributes, listIds: [] })).status >= 400) taken.push(transfer.name);
  }
  return taken.length > 0 ? { status: "rejected", reason: `duplicate_left_out:${taken[0]}`, inPart: true } : saved;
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
