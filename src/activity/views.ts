// What callers see of the activity.
import { z } from "zod";
import { planView, runView } from "../engine/status/views.ts";
import { proposalView } from "../proposals/views.ts";
import { actorView } from "../security/caller.ts";

/** `dropped`: it was withdrawn, cancelled or replaced, or it expired, and nothing was written. */
export const outcome = z.enum(["waiting", "running", "done", "partial", "failed", "unknown", "rejected", "dropped"]);
export type Outcome = z.infer<typeof outcome>;

export const entryView = z.discriminatedUnion("kind", [
  /** `endedBy` withdrew it, or settled its unknown outcome. */
  z.object({ kind: z.literal("proposal"), outcome, proposal: proposalView, endedBy: actorView.optional() }),
  /** A plan and its apply are one entry. Holds, undos and audits are kinds of plan. */
  z.object({ kind: z.literal("plan"), outcome, plan: planView, run: runView.optional() }),
  z.object({ kind: z.literal("run"), outcome, run: runView }),
]);
export type EntryView = z.infer<typeof entryView>;

export const activityView = z.object({
  entries: z.array(entryView),
  /** Pass it as `cursor`, with the same filters, for older entries. */
  nextCursor: z.string().optional(),
  /** Set if the search reached its limit before the page was full: how far back it got. */
  searchedTo: z.string().optional(),
});
export type ActivityView = z.infer<typeof activityView>;
