import { chunks } from "../../../connectors/shared/chunks.ts";
import { isKeyed, type Row } from "../../ledger/row.ts";
import { LOOKUP_KEYS, presentKeys } from "../../source/reader.ts";
import type { Slice } from "../slice.ts";

const ROWS_AT_ONCE = 20_000;

function passIsComplete({ state: { pass }, starts }: Slice): boolean {
  return pass !== undefined && Object.keys(starts).every((scope) => pass.scopesDone.includes(scope));
}

/** The rows that a complete pass did not meet, in the ledger's order. Nothing, while the pass is not complete. */
export function* unseenRows(slice: Slice): Generator<{ rows: Row[] }> {
  const { seen, state, ledger } = slice;
  if (!seen || seen.ordinals === 0 || !passIsComplete(slice)) return;
  for (let page = ledger.unseen(seen, state.pass?.sweptTo, ROWS_AT_ONCE); page.last !== null; ) {
    yield page;
    page = ledger.unseen(seen, page.last, ROWS_AT_ONCE);
  }
}

/** Ends a complete pass. A record that it did not meet, and that a lookup does not find either, is gone. */
export async function sweep(slice: Slice): Promise<boolean> {
  const { state, ledger } = slice;
  const { pass } = state;
  if (!pass || !passIsComplete(slice)) return true;
  for (const { rows } of unseenRows(slice)) {
    for (const some of chunks(rows, LOOKUP_KEYS)) {
      const present = await stillInSource(slice, some);
      pass.sweptTo = some.at(-1)?.id;
      markGone(
        slice,
        some.filter(({ id }) => !present.has(id)),
      );
      if (!slice.spent("soft")) continue;
      slice.madeProgress();
      return false;
    }
  }
  slice.seen = undefined;
  slice.commit(() => {
    ledger.clearSeen();
    Object.assign(state, { pass: undefined, fullPassAt: pass.startedAt });
  });
  return true;
}

/** The ids of those `rows` that the source still has. Where it has no lookup, the phase `searching` has dealt with them. */
export async function stillInSource({ pipeline }: Slice, rows: Row[]): Promise<Set<string>> {
  return presentKeys(pipeline, pipeline.source.lookup ? rows.filter(isKeyed).map(({ id }) => id) : []);
}

/** A record that never reached the destination is simply forgotten. */
export function markGone(slice: Slice, rows: Row[]): void {
  if (rows.length === 0) return;
  const ids = (written: boolean) =>
    rows.filter((row) => row.destinationKeys.length > 0 === written).map(({ id }) => id);
  slice.commit(() => {
    slice.ledger.forget(ids(false));
    slice.ledger.apply("leave", ids(true));
  });
}
