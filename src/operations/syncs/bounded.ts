import type { ChangeView } from "../../engine/status/views.ts";
import { boundRecords } from "../../records/bounded.ts";
import type { DataRecord } from "../../records/values.ts";

/** One record's values, with its longest fields cut so that several fit in a result. */
export function shortened<Values extends DataRecord | null | undefined>(values: Values, room: number): Values {
  return (values && boundRecords([values], room).records[0]) as Values;
}

export function shortenedChange<View extends ChangeView>(change: View, room: number): View {
  return { ...change, before: shortened(change.before, room), after: shortened(change.after, room) };
}
