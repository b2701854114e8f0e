// A source that cannot be asked for a key is read to its end instead, which can take many slices.
import type { Selection } from "../../../connectors/contract/source.ts";
import type { DataRecord } from "../../../records/values.ts";
import { type Row, State } from "../../ledger/ledger.ts";
import type { ActiveRun, SearchPlace } from "../../object/store.ts";
import { isStorable, keyOf, presentKeys, readPages } from "../../source/reader.ts";
import type { Slice } from "../slice.ts";

type Purpose = keyof NonNullable<ActiveRun["searches"]>;

/** `quiet`: the source was read to its end, and the run settled nothing meanwhile. */
type SearchEnd = "unfinished" | "finished" | "quiet";

function tallyOf({ counts }: ActiveRun): number {
  return counts.insert + counts.update + counts.rejected + counts.skipped;
}

/** Gives `use` as many pages as the slice allows. The search moves past them only if it says that they are settled. */
export async function search(
  slice: Slice,
  purpose: Purpose,
  selections: Selection[],
  use: (pages: AsyncIterable<DataRecord[]>) => Promise<boolean>,
): Promise<SearchEnd> {
  const { pipeline } = slice;
  const place: SearchPlace = { scope: 0, tally: tallyOf(slice.run), ...slice.run.searches?.[purpose] };
  async function* pages() {
    for (const selection of selections.slice(place.scope)) {
      for await (const page of readPages(pipeline, selection, place.cursor ?? pipeline.source.start(selection))) {
        slice.used.records += page.records.length;
        yield page.records;
        Object.assign(place, page.done ? { scope: place.scope + 1, cursor: undefined } : { cursor: page.cursor });
        if (slice.spent("soft")) return;
      }
    }
  }
  if (!(await use(pages()))) return "unfinished";
  const done = place.scope === selections.length;
  slice.commit((run) => {
    run.searches = { ...run.searches, [purpose]: done ? undefined : place };
    slice.seen?.save(slice.store);
    slice.progress(run);
  });
  return !done ? "unfinished" : place.tally === tallyOf(slice.run) ? "quiet" : "finished";
}

/** The ledger's rows for a page of records. */
export function rowsFor({ ledger, pipeline }: Slice, records: DataRecord[]): Row[] {
  return ledger.find(records.map((record) => keyOf(record, pipeline.revision.key)));
}

const SEARCHED = "search";

/** Whether `searchAbsent` must come before any of `rows` counts as absent. One search serves a whole run. */
export function mustSearch({ pipeline, run }: Slice, rows: Row[]): boolean {
  if (pipeline.source.lookup || run.finished.includes(SEARCHED)) return false;
  return rows.some(({ key }) => key !== "" && isStorable(key));
}

/** Marks whatever the source still has as seen, and takes back its delete. False if the slice must end first. */
export async function searchAbsent(slice: Slice): Promise<boolean> {
  // An old record is not a deleted one.
  const selections = [...slice.pipeline.selections.values()].map((each) => ({ ...each, since: undefined }));
  const doomed: State[] = [State.gone, State.held, State.deleted];
  const end = await search(slice, "absent", selections, async (pages) => {
    for await (const records of pages) {
      const rows = rowsFor(slice, records);
      for (const { ordinal } of rows) slice.seen?.add(ordinal);
      const back = rows.filter(({ state }) => doomed.includes(state)).map(({ key }) => key);
      if (back.length > 0) slice.commit(() => slice.ledger.move(back, doomed, State.due));
    }
    return true;
  });
  if (end !== "unfinished") slice.commit((run) => run.finished.push(SEARCHED));
  return end !== "unfinished";
}

/** The keys of those `rows` that the source still has. Where it has no lookup, the search has taken them out. */
export async function stillPresent({ pipeline }: Slice, rows: Row[]): Promise<Set<string>> {
  const keys = pipeline.source.lookup ? rows.map(({ key }) => key) : [];
  return presentKeys(pipeline, keys);
}
