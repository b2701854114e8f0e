import { compileWhere } from "../../../records/where.ts";
import { isOnLists } from "../../diff/exits.ts";
import { isKeyed } from "../../ledger/row.ts";
import { keyOf, narrowed, readPages, unfiltered } from "../../source/reader.ts";
import type { Slice } from "../slice.ts";
import { markGone, stillInSource } from "./sweep.ts";

/**
 * A scan is given only the rows that pass the filter, so it never learns of one that has stopped passing. This reads
 * the same stretch of the source without the filter, and only the fields that the filter needs.
 */
export async function findFiltered(slice: Slice): Promise<boolean> {
  const { pipeline, state, ledger } = slice;
  if (state.exitFrom === undefined) return true;
  const filters = [...pipeline.selections.values()].map(({ where }) =>
    compileWhere(where, pipeline.sourceFields ?? []),
  );
  const selection = { ...narrowed(pipeline, unfiltered(pipeline)), since: pipeline.revision.since };
  for await (const page of readPages(pipeline, selection, state.exitFrom)) {
    slice.used.records += page.records.length;
    const leftOut = page.records.filter((record) => !filters.some((passes) => passes(record)));
    const known = ledger.find(leftOut.map((record) => keyOf(record, pipeline.revision.key)));
    const rows = [...known.values()].filter((row) => isKeyed(row) && isOnLists(row));
    const selected = await stillInSource(slice, rows);
    const exiting = rows.filter(({ id }) => !selected.has(id));
    markGone(slice, exiting, exiting);
    state.exitFrom = page.done ? undefined : page.cursor;
    if (page.done || !slice.spent("soft")) continue;
    slice.madeProgress();
    return false;
  }
  return true;
}
