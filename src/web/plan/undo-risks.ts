// What a plan's page says about going back: whether its apply can be undone, and what the apply of an undo does.
import { settingsOf } from "../../engine/definition/settings.ts";
import type { ReviewView } from "../../engine/status/views.ts";
import { plural } from "../../wording.ts";
import { type Risk, risksThatApply } from "../approval/parts.tsx";
import { connectorTitle } from "../words.ts";

const LOST_WITH_A_DELETE =
  "A deleted record comes back without its history, its hidden columns and the rows that depended on it, and may get a new id.";
const STAYS = "An automation that fired, an event and an opt-out are not taken back.";

/** For how many days the apply keeps old values, by the definition, an admin's default or the approver's tick. */
export function keptDays({ undo, plan }: ReviewView): number {
  return undo?.possible ? Math.max(undo.days ?? 0, plan.decision?.undoDays ?? 0) : 0;
}

/** Whether the approver can choose to keep them. */
export const offersToKeep = ({ undo, plan }: ReviewView) =>
  plan.status === "pending" && undo?.possible === true && !undo.days;

/** Whether what the plan overwrites or deletes can be had back. Empty while that could not be checked. */
export function wayBack(review: ReviewView): string {
  const days = keptDays(review);
  if (days > 0) return `This can be undone for ${plural(days, "day")}.`;
  if (offersToKeep(review)) return "This cannot be undone, unless you choose below to keep the old values.";
  return review.undo ? "This cannot be undone." : "";
}

/** Why no undo is possible, or what one would not put back. */
export function undoLimits(review: ReviewView): Risk[] {
  const { undo, plan, counts, definition, listsOnly } = review;
  const there = connectorTitle(review.destination.connector);
  if (undo?.possible === false) {
    const detail = `Countersign cannot look these records up in ${there}, so it can keep no old values and take nothing back.`;
    return [{ tone: "warn", title: "No run of this sync can be undone.", detail }];
  }
  const days = keptDays(review);
  if (days === 0 && !offersToKeep(review)) return [];
  const mirrors = plan.kind === "draft" && definition && settingsOf(definition).mode === "mirror" && !listsOnly;
  const limits = [
    (counts.delete > 0 || mirrors) && LOST_WITH_A_DELETE,
    STAYS,
    plan.unblocked !== undefined && "A blocked buyer who became mailable stays so.",
  ];
  const detail = limits.filter(Boolean).join(" ");
  if (days === 0) return [{ tone: "neutral", title: "Even with the old values kept, an undo has limits.", detail }];
  const asker = !undo?.days ? "the approver" : definition?.undoDays ? "the sync's definition" : "an admin's default";
  const title = `The old values are kept for ${plural(days, "day")}, as ${asker} asks, so that this can be undone.`;
  return [{ tone: "neutral", title, detail }];
}

export function risksOfUndo({
  plan: { cleared = 0, unverified },
  counts,
  destination,
  definition,
}: ReviewView): Risk[] {
  const there = connectorTitle(destination.connector);
  const records = (count: number) => plural(count, "record");
  return risksThatApply([
    [
      counts.delete > 0,
      "danger",
      `${records(counts.delete)} that the run created will be deleted from ${destination.stream.replaceAll("_", " ")}.`,
      "Any history since then is deleted too. This cannot be undone.",
    ],
    [
      true,
      "warn",
      definition?.once ? "If the change has not run to its end, it will be paused." : "The sync will be paused.",
      "Otherwise it would write the same again. Turn on a corrected or earlier version, or correct its source before you resume it.",
    ],
    [counts.insert > 0, "warn", `${records(counts.insert)} that the run removed will be put back.`, LOST_WITH_A_DELETE],
    [counts.leave > 0, "warn", `${records(counts.leave)} will be taken off lists joined in the run.`, ""],
    [
      unverified > 0,
      "warn",
      `${records(unverified)} could not be compared with ${there}.`,
      "They are counted as if nobody had edited them since the run. Each is checked before it is written.",
    ],
    [
      counts.update > 0,
      "info",
      `${records(counts.update)} will get the old values back.`,
      "Only in the fields that still hold what the run wrote.",
    ],
    [cleared > 0, "info", `${plural(cleared, "field")} will be cleared.`, "There was no value before the run."],
    [counts.skipped > 0, "info", `${records(counts.skipped)} will not be put back.`, "Each is listed with the reason."],
    [true, "info", `Automations in ${there} may react.`, "The undo sends no message itself."],
    [true, "neutral", "An undo has limits.", STAYS],
  ]);
}
