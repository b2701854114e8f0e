// What a proposal replaces, as it stood at the approval. A record that has been edited since is not written.
import { eq, inArray, notInArray, sql } from "drizzle-orm";
import type { Action, Replacement, TouchedRecord } from "../connectors/contract/action.ts";
import { chunks } from "../connectors/shared/chunks.ts";
import { sameValue } from "../engine/diff/compare.ts";
import { OperationError } from "../errors.ts";
import { sha256 } from "../records/sha256.ts";
import type { Services } from "../services.ts";
import { baselines, proposals } from "../state/schema/proposals.ts";
import { type EarlierWrites, earlierWrites } from "./overrides.ts";
import { OPEN, unchanged } from "./states.ts";
import type { Proposal } from "./store.ts";

/** The reason code of an outcome that left a record. */
export const EDITED = "edited_since_approval";
export const IF_EDITED =
  "If it is still wanted, propose it again under a new requestKey, so that a person sees the present values.";

const DIGEST_CHARACTERS = 8;
/** A wider record gets one digest for all its fields, so that 1,000 records fit in a row of D1. */
const MOST_FIELDS = 100;
/** A decision is bound to the values of this many records, which is all that the first page shows. */
const SHOWN_RECORDS = 25;

export type Baseline = Omit<typeof baselines.$inferSelect, "proposalId">;

/** A proposal's action with its parsed input. The nonce keys the digests, and is erased with the input. */
export interface Write {
  action: Action;
  input: unknown;
  nonce: string;
}

function fieldsOf(before: NonNullable<Replacement["before"]>): [string, unknown][] {
  const fields = Object.entries(before);
  return fields.length > MOST_FIELDS ? [["", fields.sort(([a], [b]) => (a < b ? -1 : 1))]] : fields;
}

const fieldDigest = (nonce: string, [name, value]: [string, unknown]) =>
  sha256(nonce, name, JSON.stringify(value ?? null)).slice(0, DIGEST_CHARACTERS);

async function digestsOf({ action, input, nonce }: Write, limit = Infinity): Promise<Baseline["records"]> {
  const records: Baseline["records"] = [];
  for await (const { before } of action.replaces?.(input) ?? []) {
    const digests = before && fieldsOf(before).map((field) => fieldDigest(nonce, field));
    if (records.push(digests ? digests.sort().join("") : null) >= limit) break;
  }
  return records;
}

const digestOfShown = (records: Baseline["records"]) => sha256(JSON.stringify(records.slice(0, SHOWN_RECORDS)));

/** Stands for the present values that a page shows. Undefined if the action replaces none. */
export async function shownDigest(write: Write): Promise<string | undefined> {
  return write.action.replaces && digestOfShown(await digestsOf(write, SHOWN_RECORDS));
}

/** Reads the provider. `shown` is the `shownDigest` of the page on which the person decided, if they used one. */
export async function takeBaseline({ now }: Services, write: Write, shown?: string): Promise<Baseline | undefined> {
  if (!write.action.replaces) return undefined;
  const baseline = { takenAt: now(), records: await digestsOf(write) };
  if (shown === undefined || shown === digestOfShown(baseline.records)) return baseline;
  const message = "A value that this would replace has changed since the page showed it. Nothing was approved.";
  throw new OperationError("conflict", message, "Look at the present values, then decide again.");
}

/** A statement to run just before the approval, in the same batch. It does nothing if someone else has decided. */
export function storeBaseline({ db }: Services, proposal: Proposal, { takenAt, records }: Baseline) {
  return db
    .insert(baselines)
    .select(sql`select id, ${takenAt}, ${JSON.stringify(records)} from ${proposals} where ${unchanged(proposal)}`)
    .onConflictDoUpdate({
      target: baselines.proposalId,
      set: { takenAt, records: sql`excluded.records` },
    });
}

/** A statement that removes the baselines of the proposals that have ended. */
export function dropEndedBaselines({ db }: Services) {
  const open = db.select({ id: proposals.id }).from(proposals).where(inArray(proposals.status, OPEN));
  return db.delete(baselines).where(notInArray(baselines.proposalId, open));
}

/** The positions of the records that were edited since the approval, and of the others. */
export interface Edits {
  edited: number[];
  unedited: number[];
}

/**
 * Finds nothing if there is no baseline, as for an automatic action. What an earlier proposal in the queue has written
 * since the approval is no edit.
 */
export async function findEdits(
  services: Services,
  proposal: Proposal,
  write: Write,
  touches: () => Promise<TouchedRecord[]> | undefined,
): Promise<Edits> {
  const { action, input, nonce } = write;
  const found: Edits = { edited: [], unedited: [] };
  if (!action.replaces) return found;
  const baseline = await services.db.select().from(baselines).where(eq(baselines.proposalId, proposal.id)).get();
  if (!baseline) return found;
  let earlier: Map<number, EarlierWrites> | undefined;
  let position = 0;
  for await (const record of action.replaces(input)) {
    const seen = baseline.records[position] ?? null;
    let edited = isEdited(nonce, seen, record);
    if (edited) {
      earlier ??= await earlierWrites(services, proposal, (await touches()) ?? [], baseline.takenAt);
      edited = isEdited(nonce, seen, record, earlier.get(position));
    }
    found[edited ? "edited" : "unedited"].push(position++);
  }
  return found;
}

function isEdited(
  nonce: string,
  seen: string | null,
  { before, after }: Replacement,
  earlier?: EarlierWrites,
): boolean {
  if (earlier?.kind === "deleted") return isEdited(nonce, null, { before, after });
  // A record that an earlier proposal created also has the provider's defaults, which nothing tells from an edit.
  if (earlier && (earlier.kind === "recreated" || seen === null)) return !before && after !== null;
  // A write would bring back a record that someone has deleted.
  if (!before) return seen !== null && after !== null;
  if (seen === null && after === null) return true;
  const stays = ([name, value]: [string, unknown]) => after !== null && isSame(after[name], value);
  if (Object.entries(before).every(stays)) return false;
  const digests = new Set(chunks([...(seen ?? "")], DIGEST_CHARACTERS).map((digest) => digest.join("")));
  // Someone may have emptied a field on purpose, but that loses nothing to a delete, nor in a record that is new.
  const mayBeEmpty = after === null || seen === null;
  return fieldsOf(before).some(
    (field) =>
      !(mayBeEmpty && field[1] == null) &&
      !stays(field) &&
      !digests.has(fieldDigest(nonce, field)) &&
      !earlier?.hasSet(...field),
  );
}

const ISO_TIME = /^\d{4}-\d\d-\d\d/;

/** An attempt whose answer was lost may have written the value, which the provider then gives in its own spelling. */
function isSame(given: unknown, present: unknown): boolean {
  if (sameValue(given, present) || (given === "" && present == null)) return true;
  if (typeof given === "object" || typeof present === "object") return false;
  const [one, other] = [String(given), String(present)];
  return one === other || (ISO_TIME.test(one) && ISO_TIME.test(other) && Date.parse(one) === Date.parse(other));
}

/** The input with only these items of its list. An input that has no list is given whole. */
export function withItems({ items }: Action, input: unknown, positions: number[]): unknown {
  if (!items) return input;
  const list = (input as Record<string, unknown[]>)[items] ?? [];
  return { ...(input as object), [items]: positions.map((position) => list[position]) };
}

export class EditedError extends OperationError {
  constructor() {
    super("conflict", "What this would replace was edited after the approval, so it was left as it is.", IF_EDITED);
  }
}
