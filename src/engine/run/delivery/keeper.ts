import { memoise } from "../../../connectors/shared/memoise.ts";
import { joinUndoSet } from "../../../state/undo-sets.ts";
import { DAY_MS } from "../../../time.ts";
import { canUndo, capture } from "../../undo/capture.ts";
import { KeptValues } from "../../undo/kept-values.ts";
import type { Slice } from "../slice.ts";
import type { Sent } from "./unsent.ts";

/** Stores what some changes are about to overwrite or delete. It must have ended before they are sent. */
export type Keeper = (changes: Sent[]) => Promise<void>;

/** Undefined if the run keeps nothing. All runs of a first load share one set, so that one undo covers them. */
export function keeperOf(slice: Slice): Keeper | undefined {
  const { services, pipeline, run, state, fence, isFirstLoad } = slice;
  const ticked = isFirstLoad && state.firstLoadUndo?.revisionId === run.revisionId ? state.firstLoadUndo.days : 0;
  const days = Math.max(ticked, run.plan?.undoDays ?? 0, slice.undoDays ?? 0);
  if (days === 0 || !canUndo(pipeline) || run.plan?.kind === "undo") return undefined;
  const set = memoise(() =>
    joinUndoSet(services, run.id, {
      id: isFirstLoad ? run.revisionId : run.id,
      syncId: fence.syncId,
      ledgerId: pipeline.ledgerId,
      expiresAt: services.now() + days * DAY_MS,
    }),
  );
  return async (changes) => {
    const records = changes.length === 0 ? [] : await capture(pipeline, changes);
    if (records.length === 0) return;
    const values = new KeptValues(slice.store, await set());
    slice.commit(() => values.add(records));
  };
}
