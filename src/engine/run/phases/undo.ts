// Carries out an undo. Its reversals become ordinary changes, so they are sent, retried and recorded as any others are.
import { chunks } from "../../../connectors/shared/chunks.ts";
import { digestOf } from "../../../records/digest.ts";
import type { Candidate } from "../../diff/candidates.ts";
import type { Change, Write } from "../../diff/change.ts";
import type { Subject } from "../../diff/diff.ts";
import { hashOf, shortHashOf } from "../../ledger/hash-set.ts";
import { advance, newRow, orphanId, RESERVED, type Row } from "../../ledger/row.ts";
import { decodeMarks } from "../../ledger/storage.ts";
import { storedKey } from "../../ledger/stored-key.ts";
import { type Kept, KeptValues } from "../../undo/kept-values.ts";
import { inSteps, keepToPlan, loadSpared, opsOf, requireUndoSet, sparedIn } from "../../undo/plan.ts";
import { type Reversal, reverseAll } from "../../undo/reversal.ts";
import { Batch } from "../delivery/batch.ts";
import { BatchWriter } from "../delivery/batch-writer.ts";
import type { Slice } from "../slice.ts";
import type { AppliedPlan, PhaseOf } from "../state.ts";
import { deletesOf } from "./remove.ts";

/** A delete or a rename must follow its check for an opt-out within seconds. */
const FRESH_MS = 2000;

type Decide = (records: Kept[]) => Promise<Reversal[]>;

/** A step that does not go through is decided again, and what it has put back by then needs nothing. */
export async function undo(slice: Slice, phase: PhaseOf<"undoing">): Promise<boolean> {
  const { services, pipeline, run } = slice;
  const plan = run.plan as AppliedPlan;
  const set = await requireUndoSet(services, slice, slice.fence.syncId, plan.undoes as string);
  const spared = await loadSpared(services, slice, plan.id);
  const decide: Decide = async (records) =>
    (await reverseAll(slice, records, "required")).map((each) => keepToPlan(each, spared));
  for (const { pack, records } of inSteps(
    new KeptValues(slice.store, set),
    pipeline.destination.batch.records,
    phase.before,
  )) {
    const reversals = await decide(records);
    slice.used.records += records.length;
    if (phase.counted !== pack) count(slice, reversals, spared, () => Object.assign(phase, { counted: pack }));
    if (!(await new Step(slice, decide).carryOut(reversals))) return false;
    phase.before = pack;
    run.read += records.length;
    slice.madeProgress();
    slice.commit();
    if (slice.spent("soft")) return false;
  }
  return true;
}

/** Counts the records that are left as they are. The receipt names those that the plan would have put back. */
function count(slice: Slice, reversals: Reversal[], spared: Set<string>, alsoCommit: () => void): void {
  const { counts, ledger, run } = slice;
  const shortfalls = reversals.flatMap((each) => {
    const [tag = ""] = sparedIn(each);
    if (each.op !== "skipped" || spared.has(tag)) return [];
    const op = each.kept.before ? ("write" as const) : ("delete" as const);
    const named = { key: each.kept.id.startsWith(RESERVED) ? undefined : each.kept.id, match: each.match };
    return { op, reason: each.reason as string, ...(each.reason !== "erased" && named) };
  });
  slice.commit(() => {
    for (const op of reversals.flatMap(opsOf)) if (op === "skipped" || op === "unchanged") counts[op]++;
    ledger.receipts.append(run.id, shortfalls, slice.now);
    alsoCommit();
  });
}

class Step {
  readonly #slice: Slice;
  readonly #decide: Decide;
  readonly #writer: BatchWriter;
  readonly #decidedAt: number;

  constructor(slice: Slice, decide: Decide) {
    this.#slice = slice;
    this.#decide = decide;
    this.#decidedAt = slice.now;
    this.#writer = new BatchWriter(slice);
  }

  /** Deletes come first, since a created record can hold a unique value that a restored one needs. True if all is through. */
  async carryOut(reversals: Reversal[]): Promise<boolean> {
    const having = (...ops: Reversal["op"][]) => reversals.filter(({ op }) => ops.includes(op));
    const leaving = reversals.filter(({ leave }) => leave.length > 0);
    const through =
      (await this.#delete(having("delete"))) &&
      (await this.#leave(leaving)) &&
      (await this.#write(having("insert", "update")));
    await this.#writer.close();
    return through;
  }

  /**
   * Each record with the id of the row that stands for it. Its key can have moved on to another record, and it then gets
   * an orphan's id. A record that this run has had refused is left out.
   */
  #withRows(reversals: Reversal[]): { reversal: Reversal; id: string; row: Row | undefined }[] {
    const { ledger, run } = this.#slice;
    const rows = ledger.find(reversals.flatMap(({ kept }) => [kept.id, orphanId(kept.match)]));
    return reversals.flatMap((reversal) => {
      const { kept, match } = reversal;
      const own = rows.get(kept.id)?.destinationKeys.every((each) => each === kept.match || each === match) ?? true;
      const id = own ? kept.id : orphanId(kept.match);
      const row = rows.get(id);
      const wasRefused =
        (row?.state === "rejected" || row?.state === "delete_rejected") && row.sequence >= run.firstSequence;
      return wasRefused ? [] : { reversal, id, row };
    });
  }

  /** Gives a diff that uses the decisions at hand for a first try, and asks the destination again for any other. */
  #diff(items: { reversal: Reversal; id: string }[], changeOf: (subject: never, reversal: Reversal) => Change[]) {
    const kept = new Map(items.map(({ id, reversal }) => [id, reversal.kept]));
    const unused = new Map(items.map(({ id, reversal }) => [id, reversal]));
    return async (subjects: Subject[]): Promise<Change[]> => {
      const ids = subjects.map((each) => ("record" in each ? each.record.key : each.id));
      const known = ids.flatMap((id) => unused.get(id) ?? []);
      for (const id of ids) unused.delete(id);
      const isOld = this.#slice.now - this.#decidedAt > FRESH_MS;
      if (isOld && known.some(({ op, renameFrom }) => op === "delete" || renameFrom)) known.length = 0;
      const reversals = known.length === ids.length ? known : await this.#decide(ids.map((id) => kept.get(id) as Kept));
      return reversals.flatMap((reversal, index) => changeOf(subjects[index] as never, reversal));
    };
  }

  async #delete(reversals: Reversal[]): Promise<boolean> {
    const slice = this.#slice;
    await slice.otherSyncs.announceDeletes(reversals.map(({ match }) => match));
    for (const items of chunks(this.#withRows(reversals), deletesOf(slice).batchSize)) {
      const rows = items.map(({ id, row, reversal: { match } }) => {
        const facts = { ...(row ?? newRow(id, slice.newOrdinal())), state: undefined, sequence: slice.newSequence() };
        return advance(facts, "leave", { match, destinationKeys: [match], origin: "created", leftAt: slice.now });
      });
      slice.commit(() => slice.ledger.put(rows));
      const diff = this.#diff(items, (row: Row, { op, match }) =>
        op === "delete" ? [{ action: "delete", row, matches: [match], spared: undefined, requeue: [] }] : [],
      );
      if ((await this.#writer.write(rows, diff)) !== "clean") return false;
    }
    return true;
  }

  async #leave(reversals: Reversal[]): Promise<boolean> {
    const slice = this.#slice;
    for (const items of chunks(this.#withRows(reversals), slice.pipeline.destination.batch.records)) {
      // With no digest, the record is written and listed again if the sync still selects it once it is resumed.
      const rows = items.map(({ id, row, reversal: { kept } }) => ({
        ...(row ??
          advance(newRow(id, slice.newOrdinal()), "skip", {
            match: kept.match,
            destinationKeys: [kept.match],
            origin: "found",
          })),
        digest: 0,
        membership: "joining" as const,
      }));
      slice.commit(() => slice.ledger.put(rows));
      const diff = this.#diff(items, (row: Row, { kept, leave: lists }) =>
        lists.length > 0
          ? [{ action: "leave", row, matches: [kept.match], lists, sharedMarks: undefined, displaced: [] }]
          : [],
      );
      if ((await this.#writer.write(rows, diff)) !== "clean") return false;
    }
    return true;
  }

  async #write(reversals: Reversal[]): Promise<boolean> {
    const slice = this.#slice;
    const items = this.#withRows(reversals);
    const diff = this.#diff(items, (candidate: Candidate, reversal) =>
      reversal.values ? [writeOf(slice, candidate, reversal)] : [],
    );
    let batch = new Batch(slice.pipeline);
    for (const { reversal, id, row } of items) {
      const candidate = candidateOf(slice, id, row, reversal);
      if (batch.add(candidate, [])) continue;
      if ((await this.#writer.write(batch.candidates, diff)) !== "clean") return false;
      batch = new Batch(slice.pipeline);
      batch.add(candidate, []);
    }
    return (await this.#writer.write(batch.candidates, diff)) === "clean";
  }
}

/** Its digest is that of the old values, so the ledger knows that the destination no longer has the source's. */
function candidateOf(slice: Slice, key: string, row: Row | undefined, { match, values = {} }: Reversal): Candidate {
  const json = JSON.stringify(values);
  const record = {
    ...{ key, keyHash: hashOf(storedKey(key)), index: 0, match, matchHash: shortHashOf(match), address: match },
    ...{ values, json, size: json.length, digest: digestOf(`undo${json}`, slice.state.seed), fingerprint: 0 },
    ...{ reason: undefined, invalid: undefined, optsOut: false, gaps: undefined },
  };
  const flags = { unchanged: false, erased: false, lacksMarks: false, lacksFingerprint: false };
  return { record, row, ordinal: row?.ordinal, sequence: slice.newSequence(), ...flags };
}

function writeOf(
  slice: Slice,
  candidate: Candidate,
  { kept, op, match, renameFrom, values = {}, join }: Reversal,
): Write {
  const { row } = candidate;
  return {
    action: "write",
    candidate,
    op: op === "insert" ? "insert" : "update",
    verified: true,
    match,
    values,
    json: JSON.stringify(values),
    join,
    marks: decodeMarks(kept.marks ?? "0"),
    origin: op === "insert" && !slice.pipeline.destination.lists?.only ? "created" : row ? undefined : "found",
    heirOf: undefined,
    known: op === "update",
    again: row?.route === "direct",
    renameFrom,
    formerly: renameFrom,
    orphans: [],
    requeue: [],
  };
}
