// A source that cannot be asked for a key is read to its end instead, which can take many slices.
import type { Selection } from "../../../connectors/contract/source.ts";
import type { DataRecord } from "../../../records/values.ts";
import { isKeyed, type Row } from "../../ledger/row.ts";
import { keyOf, readPages } from "../../source/reader.ts";
import type { Slice } from "../slice.ts";
import type { PhaseOf, SearchPosition } from "../state.ts";
import { deletesOf, pagesOf } from "./remove.ts";
import { unseenRows } from "./sweep.ts";

/** `quiet`: the source was read to its end, and the run handled no record meanwhile. */
type SearchEnd = "unfinished" | "finished" | "quiet";

function handledBy({ counts }: Slice): number {
  return counts.insert + counts.update + counts.rejected + counts.skipped;
}

/** Gives `use` as many pages as the slice allows. The search moves past them only if `use` gives true. */
export async function search(
  slice: Slice,
  phase: { search?: SearchPosition },
  selections: Selection[],
  use: (pages: AsyncIterable<DataRecord[]>) => Promise<boolean>,
): Promise<SearchEnd> {
  const { pipeline } = slice;
  const position: SearchPosition = { scope: 0, handled: handledBy(slice), ...phase.search };
  async function* pages() {
    for (const selection of selections.slice(position.scope)) {
      for await (const page of readPages(pipeline, selection, position.cursor ?? pipeline.source.start(selection))) {
        slice.used.records += page.records.length;
        yield page.records;
        Object.assign(position, page.done ? { scope: position.scope + 1, cursor: undefined } : { cursor: page.cursor });
        if (slice.spent("soft")) return;
      }
    }
  }
  if (!(await use(pages()))) return "unfinished";
  const done = position.scope === selections.length;
  phase.search = done ? undefined : position;
  slice.madeProgress();
  slice.commit(() => slice.seen?.save());
  return !done ? "unfinished" : position.handled === handledBy(slice) ? "quiet" : "finished";
}

/** The ledger's rows for a page of records. */
export function rowsFor({ ledger, pipeline }: Slice, records: DataRecord[]): Map<string, Row> {
  return ledger.find(records.map((record) => keyOf(record, pipeline.revision.key)));
}

/** Before anything counts as absent, marks whatever the source still has as seen, and takes back its delete. */
export async function searchForAbsent(slice: Slice, phase: PhaseOf<"searching">): Promise<boolean> {
  const { pipeline, ledger } = slice;
  if (pipeline.source.lookup) return true;
  const deletes = deletesOf(slice);
  const anyAbsent = () =>
    unseenRows(slice).some(isKeyed) ||
    pagesOf(deletes).some((rows) => rows.some((row) => isKeyed(row) && deletes.isReady(row)));
  if (!phase.search && !anyAbsent()) return true;
  // A record that is older than `startFrom` is not a deleted one.
  const selections = [...pipeline.selections.values()].map((each) => ({ ...each, since: undefined }));
  const end = await search(slice, phase, selections, async (pages) => {
    for await (const records of pages) {
      const rows = rowsFor(slice, records);
      for (const { ordinal } of rows.values()) slice.seen?.add(ordinal);
      slice.commit(() => ledger.apply("reappear", [...rows.keys()]));
    }
    return true;
  });
  return end !== "unfinished";
}
