import type { StartView } from "../../engine/status/views.ts";

/** Of an apply and the run that followed it, the one to report: the second, unless it had nothing to add. */
export function reportOf<Run extends StartView>(apply: Run, following: Run): Run {
  const { insert = 0, update = 0, delete: deleted = 0, rejected = 0 } = following.counts ?? {};
  if (apply.status === "succeeded" && following.status === "succeeded" && insert + update + deleted + rejected === 0)
    return apply;
  const next = [`It follows ${apply.runId}, which applied the approved plan.`, following.next];
  return { ...following, next: next.filter(Boolean).join(" ") };
}
