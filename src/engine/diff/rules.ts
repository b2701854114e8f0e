import type { Pipeline } from "../definition/pipeline.ts";
import type { SyncState } from "../object/store.ts";
import type { Marks } from "./marks.ts";
import type { Overrides } from "./overrides.ts";

/** All that a decision depends on, beside the record and the facts about it. */
export interface Rules {
  pipeline: Pick<Pipeline, "settings" | "target" | "lists"> & {
    destination: Pick<Pipeline["destination"], "renames" | "lists" | "lookupBeforeInsert" | "asWritten">;
  };
  state: Pick<SyncState, "distrust" | "resendBefore" | "run" | "renamesHeldAfter">;
  syncedAt: number | null;
  marks: Marks;
  overrides: Overrides | undefined;
}
