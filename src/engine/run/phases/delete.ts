// What `mirror` does with the records that have left the source.
import { chunks } from "../../../connectors/shared/chunks.ts";
import { deletesNeedPerson } from "../../diff/guards.ts";
import type { Row, RowState } from "../../ledger/row.ts";
import { LOOKUP_KEYS } from "../../source/reader.ts";
import { BatchWriter } from "../delivery/batch-writer.ts";
import { diffAbsentRows } from "../delivery/changes.ts";
import { recordUnsent } from "../delivery/unsent.ts";
import type { Slice } from "../slice.ts";
import type { PhaseOf } from "../state.ts";
import { stillInSource } from "./sweep.ts";

/** Each delete can be a lookup and a request of its own, and should follow its check for an opt-out within seconds. */
const DELETES_AT_ONCE = { least: 25, most: 100 };

/** Holds the deletes if they are too many. It first sets aside the records that would stay, so that it counts exactly. */
export async function guardDeletes(slice: Slice, phase: PhaseOf<"guarding">): Promise<boolean> {
  const { ledger, pipeline, run } = slice;
  // A person has seen every delete that the apply of a draft makes.
  if (pipeline.settings.mode !== "mirror" || run.plan?.kind === "draft") return true;
  const needsPerson = () => {
    if (ledger.count("gone") === 0) return false;
    // A source that was swapped for a larger one must not dilute its own deletes.
    const known = ledger.countKnown() - run.counts.insert;
    const planned = ledger.countDestinationRecords("gone", "held");
    return deletesNeedPerson(planned, known, slice.state, pipeline.settings, slice.services.now());
  };
  if (!needsPerson()) return true;
  for (let rows = ledger.page(["gone"], phase.after, LOOKUP_KEYS); rows.length > 0; ) {
    const changes = await diffAbsentRows(slice, rows);
    phase.after = rows.at(-1)?.id;
    slice.madeProgress();
    recordUnsent(slice, changes);
    if (slice.spent("soft")) return false;
    rows = ledger.page(["gone"], phase.after, LOOKUP_KEYS);
  }
  if (needsPerson()) slice.commit(() => ledger.applyToAll("hold"));
  return true;
}

/** The rows that this run may delete, a page at a time. */
export function* deletableRows({ ledger, pipeline, run, planned }: Slice): Generator<Row[]> {
  if (pipeline.settings.mode !== "mirror") return;
  const states: RowState[] = run.plan?.kind === "deletes" ? ["held"] : run.plan ? ["gone"] : ["gone", "deleted"];
  // A delete is repeated only once a full pass has found that its unanswered request must have landed.
  const isReady = (row: Row) => row.state !== "deleted" || !row.unconfirmed;
  for (let rows = ledger.page(states, undefined, LOOKUP_KEYS); rows.length > 0; ) {
    yield rows.filter((row) => isReady(row) && (!planned || planned.ofKey(row.id)));
    rows = ledger.page(states, rows.at(-1)?.id, LOOKUP_KEYS);
  }
}

/** Deletes each record only if the source still lacks it. */
export async function deleteAbsent(slice: Slice): Promise<boolean> {
  const writer = new BatchWriter(slice);
  const through = await writeDeletes(slice, writer);
  await writer.close();
  return through;
}

async function writeDeletes(slice: Slice, writer: BatchWriter): Promise<boolean> {
  const { ledger, pipeline } = slice;
  const size = Math.min(DELETES_AT_ONCE.most, Math.max(pipeline.destination.batch.records, DELETES_AT_ONCE.least));
  for (const rows of deletableRows(slice)) {
    const present = await stillInSource(slice, rows);
    if (present.size > 0) slice.commit(() => ledger.apply("reappear", [...present]));
    const absent = rows.filter(({ id }) => !present.has(id));
    // Finding the claims is a scan of the ledger, so one serves the whole page.
    const claims = ledger.claims(absent.flatMap(({ destinationKeys }) => destinationKeys));
    for (const some of chunks(absent, size)) {
      await writer.write(some, (part) => diffAbsentRows(slice, part, claims));
      if (writer.stopped || slice.spent("soft")) return false;
    }
  }
  return true;
}
