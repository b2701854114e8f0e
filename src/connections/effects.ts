import { z } from "zod";
import { number } from "../wording.ts";

/** The approvals that a change to a connection voids, or brings back. */
export const approvalsView = z.object({
  /** Live syncs. */
  syncs: z.array(z.string()),
  /** Syncs whose draft has an approved plan, or uses a stream that is removed. */
  drafts: z.array(z.string()),
  proposals: z.array(z.string()),
  automaticActions: z.array(z.string()),
});
export type Approvals = z.infer<typeof approvalsView>;

export const effectsView = z.object({ voids: approvalsView, restores: approvalsView });

const MOST_NAMED = 20;

const kinds: Record<keyof Approvals, string> = {
  syncs: "live syncs",
  drafts: "drafts of syncs",
  proposals: "approved proposals",
  automaticActions: "automatic actions",
};

/** "live syncs: a, b; automatic actions: c". Empty if there are none. */
export function approvalsText(approvals: Approvals): string {
  const parts = Object.entries(kinds).flatMap(([kind, label]) => {
    const names = approvals[kind as keyof Approvals];
    const rest = names.length > MOST_NAMED ? ` and ${number(names.length - MOST_NAMED)} more` : "";
    return names.length > 0 ? [`${label}: ${names.slice(0, MOST_NAMED).join(", ")}${rest}`] : [];
  });
  return parts.join("; ");
}
