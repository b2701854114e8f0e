// A change, in the words of `syncs.explain`.
import type { Existing } from "../../connectors/contract/destination.ts";
import type { DataRecord } from "../../records/values.ts";
import type { Settings } from "../definition/settings.ts";
import type { AbsenceChange, RecordChange } from "../diff/change.ts";
import { sameValues } from "../diff/compare.ts";
import type { Row } from "../ledger/row.ts";
import { explainReason, explainSkip } from "../mapping/reasons.ts";
import type { Explanation } from "./views.ts";

export type Finding = Pick<Explanation, "state" | "why" | "next" | "reason">;

const SEE_PLAN = "syncs.get has its plan in openPlans.";

export const ERASED: Finding = { state: "erased", why: explainReason("erased") };

export function ofRejection(reason: string | null | undefined): Finding {
  return { state: "rejected", reason: reason ?? undefined, why: explainReason(reason ?? "refused") };
}

export function ofInvalid(reasons: string[]): Finding {
  const why = `It was delivered without its invalid values. ${reasons.map(explainReason).join(" ")}`;
  return { state: "delivered", reason: reasons[0], why };
}

/** `written` are the values that the sync's `write` rules let it write over `existing`, and `lists` those that it is to be on. */
export function ofChange(
  change: RecordChange,
  existing: Existing | null | undefined,
  written: DataRecord,
  lists: string[],
  isLive: boolean,
): Finding {
  const { record, row } = change.candidate;
  if (record.reason) return ofRejection(record.reason);
  if (change.action === "skip") return { state: "skipped", why: explainSkip(change.reason) };
  const winner = change.action === "supersede" ? change.by : change.action === "none" && change.supersededBy;
  if (winner)
    return { state: "superseded", why: `The source record ${winner} has the same match value, and changed later.` };
  if (change.action !== "none") return ofPending(row !== undefined, isLive);
  if (row?.state === "withheld") return { state: "held", why: explainSkip("change_held"), next: SEE_PLAN };
  if (row?.state === "queued") return ofPending(true, isLive);
  if (row?.state === "rejected")
    return {
      ...ofRejection(row.reason),
      next: "It is tried again when it changes, or after syncs.control with retry_rejected.",
    };

  const optedOut = existing?.optOuts?.length ? " The person has opted out there, and a sync never lifts that." : "";
  const differs = existing === null || (existing && !sameValues(written, existing.values));
  if (!differs && existing?.lists && !optedOut && lists.some((list) => !existing.lists?.includes(list))) {
    const why = "It was delivered, and is not on the sync's list now. A sync does not put back whoever was taken off.";
    return { state: "delivered", reason: "off_list", why };
  }
  if (!differs && record.invalid) return ofInvalid(record.invalid);
  if (!differs) return { state: "delivered", why: `It was delivered as it is now.${optedOut}` };
  return {
    state: "delivered",
    reason: existing ? "changed_at_destination" : "removed_at_destination",
    why: `It was delivered, and has since been ${existing ? "changed" : "removed"} at the destination.${optedOut}`,
    next: "To write it again, use syncs.control with resend and this key, then run the sync.",
  };
}

function ofPending(isKnown: boolean, isLive: boolean): Finding {
  if (!isLive)
    return {
      state: "pending",
      why: "The sync is a draft, and has delivered nothing yet.",
      next: "Plan it with syncs.dryRun.",
    };
  return {
    state: "pending",
    why: isKnown ? "It has changed since it was delivered, or is to be sent again." : "It has not been delivered yet.",
    next: "Run the sync, or wait for its schedule. If it changed without a new timestamp, run it with full: true.",
  };
}

/** Adds to what is known of a record that its removal from the sync's lists is held. */
export function withHeldLeave(finding: Finding, row: Row | undefined): Finding {
  if (row?.membership !== "held") return finding;
  return { ...finding, why: `${finding.why} Its removal from the sync's lists waits for a person.`, next: SEE_PLAN };
}

export function ofAbsence(change: AbsenceChange, mode: Settings["mode"]): Finding {
  const { row } = change;
  if (row.state === "delete_rejected") return ofRejection(row.reason);
  if (row.state === "held" && change.action === "delete") {
    const why = "The source no longer has it, and its delete waits for a person.";
    return { state: "delete_held", why, next: SEE_PLAN };
  }
  const cause =
    row.kind === "orphan"
      ? "Its source record has another match value now."
      : "The source has no record with this key.";
  const stays = change.action === "keep" ? change.reason : row.state === "kept" && (row.reason ?? "older_than_sync");
  const fate =
    mode !== "mirror"
      ? "Only mirror deletes, so it stays at the destination."
      : stays
        ? explainSkip(stays)
        : "A full pass deletes it at the destination.";
  return { state: "not_in_source", why: `${cause} ${fate}` };
}
