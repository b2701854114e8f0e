// The limits past which a run's changes wait for a person.
import { HOUR_MS } from "../../time.ts";
import type { Settings } from "../definition/settings.ts";
import type { SyncState } from "../object/store.ts";

function recentDeletes({ deletes }: SyncState, now: number): SyncState["deletes"] {
  return deletes.filter(([hour]) => hour >= Math.floor(now / HOUR_MS) - 24);
}

/** Adds a delete that no person approved to the tally of the last 24 hours. */
export function tallyDelete(state: SyncState, now: number): void {
  const hour = Math.floor(now / HOUR_MS);
  const last = state.deletes.at(-1);
  if (last?.[0] === hour) last[1]++;
  else state.deletes = [...recentDeletes(state, now), [hour, 1]];
}

/** Whether deleting `planned` of `known` destination records needs a person. */
export function deletesNeedPerson(planned: number, known: number, state: SyncState, settings: Settings, now: number) {
  const recent = recentDeletes(state, now).reduce((sum, [, count]) => sum + count, 0);
  const total = planned + recent;
  return (
    planned > 0 &&
    (planned >= known || (total > settings.deleteShare * (known + recent) && total > settings.deleteCount))
  );
}
