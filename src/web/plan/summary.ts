import { settingsOf } from "../../engine/definition/settings.ts";
import { LEAST_HELD } from "../../engine/diff/guards.ts";
import { creationCounts } from "../../engine/status/creations.ts";
import { heldAction, holdKindOf, holds, willHoldText } from "../../engine/status/holds.ts";
import type { PlanView, ReviewView } from "../../engine/status/views.ts";
import { listed, number, percent, plural } from "../../wording.ts";
import { type Risk, risksThatApply } from "../approval/parts.tsx";
import type { Tone } from "../design/parts.tsx";
import { type ListNames, listsText, scheduleText } from "../syncs/definition-text.ts";
import { accountName, capitalised, connectorTitle } from "../words.ts";
import { risksOfUndo, undoLimits, wayBack } from "./undo-risks.ts";

export const planStatuses: Record<PlanView["status"], [Tone, string]> = {
  pending: ["warn", "Waiting for approval"],
  approved: ["good", "Approved"],
  ready: ["info", "Ready to apply"],
  rejected: ["danger", "Rejected"],
  applied: ["good", "Applied"],
  stale: ["neutral", "Out of date"],
  expired: ["neutral", "Expired"],
  clean: ["good", "Nothing to change"],
};

/** A plan that has drifted too far would be refused, so the page treats it as one that has been. */
export function withDriftAsStale(review: ReviewView): ReviewView {
  const { plan, outdated, drifted } = review;
  if (!outdated) return review;
  const held = holdKindOf(plan);
  const message = held
    ? `The held ${holds[held].many} are no longer those that were planned.`
    : `${plural(drifted, "record has", "records have")} changed since it was made, which is too many.`;
  const refusal = plan.refusal ?? { code: "drift_exceeded" as const, message };
  return { ...review, plan: { ...plan, status: "stale", refusal }, counts: plan.counts, drifted: 0 };
}

const writesOf = ({ counts }: Pick<ReviewView, "counts">) => counts.insert + counts.update + counts.delete;

/** The source rows that it read. Deleted and spared records are no longer in the source. */
const recordsOf = ({ counts, spared = 0 }: PlanView) =>
  counts.insert + counts.update + counts.unchanged + counts.rejected + counts.skipped - spared;

/** Whether the sync has records to send beyond those of the plan. */
export const isPartial = ({ more, kind, scope }: PlanView) => more || (kind === "draft" && scope !== undefined);

/** An undo and an audit are applied only by name, and never by a run or the schedule. */
export const isAppliedByName = ({ kind }: PlanView) => kind === "undo" || kind === "audit";

/** Such as: 3 records that were edited or deleted. */
export function repairsText(plan: Pick<PlanView, "counts">): string {
  const causes = [plan.counts.update > 0 && "edited", plan.counts.insert > 0 && "deleted"].filter(Boolean);
  return `${plural(writesOf(plan), "record that was", "records that were")} ${causes.join(" or ")}`;
}

/** Approval covers the whole source, also where the plan read only one scope or one window of it. */
export function draftSize(plan: PlanView): string {
  const [planned, size = -1] = [recordsOf(plan), plan.sourceSize];
  const known = plan.more ? size > planned : size >= 0;
  return known ? `about ${plural(Math.max(size, planned), "record")}` : `at least ${plural(planned, "record")}`;
}

/** What happens, to how many records, in which account. */
export function headline(review: ReviewView): string {
  const { plan, counts, source, destination, replaces } = review;
  const account = accountName(destination);
  if (plan.kind === "draft") {
    if (review.definition?.once)
      return `Run “${plan.sync}” once, for ${draftSize(plan)} from ${source.connection} to ${account}`;
    const version = replaces ? "a new version of " : "";
    return `Turn on ${version}the sync “${plan.sync}”, for ${draftSize(plan)} from ${source.connection} to ${account}`;
  }
  const isClean = plan.status === "clean";
  if (plan.kind === "audit")
    return isClean ? `The audit found nothing to repair in ${account}` : `Repair ${repairsText(review)} in ${account}`;
  if (plan.kind === "undo")
    return isClean
      ? `Nothing can be put back in ${account}`
      : `Undo a run of “${plan.sync}”: ${writesText(review, account)}`;
  const held = holdKindOf(plan);
  if (held && writesOf(review) + counts.leave > 0)
    return `${capitalised(heldAction(held, { ...plan, counts }))} in ${account}`;
  return capitalised(writesText(review, account));
}

function writesText(review: ReviewView, account: string): string {
  const { counts } = review;
  const { insert, update, delete: remove } = counts;
  const verbs = Object.entries({ add: insert, update, delete: remove }).filter(([, count]) => count > 0);
  // A record that leaves a list can also be written, so the two are never added up.
  const leaving = counts.leave > 0 && holds.leaves.action(plural(counts.leave, "record"), "");
  if (verbs.length === 0) return `${leaving || "nothing needs to change"} in ${account}`;
  const records = writesOf(review) === 1 ? "record" : "records";
  return `${listed(verbs.map(([verb, count]) => `${verb} ${number(count)}`))} ${records} in ${account}${leaving ? `, and ${leaving}` : ""}`;
}

export function effectOf(review: ReviewView): string {
  const { plan } = review;
  if (plan.kind === "draft")
    return review.definition?.once ? "Approve and run it once" : "Approve and turn on the sync";
  if (plan.kind === "undo") return "Approve, undo the run and pause the sync";
  if (plan.kind === "audit") return `Approve and repair ${plural(writesOf(review), "record")}`;
  const held = holdKindOf(plan);
  return `Approve and ${held ? heldAction(held, { ...plan, counts: review.counts }) : `write ${plural(writesOf(review), "record")}`}`;
}

/** In `mirror`, a record that an address change leaves behind is treated as gone from the source. */
const mayLeaveDeletes = ({ plan, definition }: ReviewView) =>
  plan.kind === "renames" && (!definition || settingsOf(definition).mode === "mirror");

function laterRuns({ plan, definition, listsOnly, leavesLists }: ReviewView, onLists: string): Risk[] {
  if (plan.kind !== "draft" || !definition) return [];
  if (definition.once) {
    const detail =
      "It writes each record once, to the end of the source, and then retires. To repeat it needs a new approval.";
    return [{ tone: "info", title: "Approving allows no later runs.", detail }];
  }
  const when = definition.schedule
    ? `It runs by itself ${scheduleText(definition).replace(/^./, (first) => first.toLowerCase())}.`
    : "It runs whenever an agent or a person starts it.";
  const risks: Risk[] = [
    {
      tone: "warn",
      title: "Approving also allows all later runs.",
      detail: `${when} You are asked again if its definition changes, other than its schedule, and before a sudden mass change.`,
    },
  ];
  const { mode, deleteShare, deleteCount, leaveShare } = settingsOf(definition);
  if (leavesLists || (mode === "mirror" && listsOnly)) {
    const cause = leavesLists ? "no longer matches the sync's conditions" : "leaves the source";
    risks.push({
      tone: "warn",
      title: `Later runs take records off ${onLists}.`,
      detail: `That happens once a record ${cause}. You are asked first only if it would take over ${percent(leaveShare)} of them, and more than ${LEAST_HELD}, within a day.`,
    });
  }
  if (mode === "mirror" && !listsOnly) {
    const limit = `${percent(deleteShare)} of its records, and more than ${number(deleteCount)}, within a day`;
    risks.push({
      tone: "danger",
      title: "Later runs can delete.",
      detail: `A record that this sync delivered is deleted once it leaves the source. You are asked first only if that would take all of them, or over ${limit}.`,
    });
  }
  return risks;
}

/** An audit compares only the records that the sync has delivered as they are now. */
export const notComparedText = ({ counts }: PlanView) =>
  `${plural(counts.skipped, "source record was", "source records were")} not compared, being undelivered, changed since the last run or out of the lookup's reach.`;

export function planRisks(review: ReviewView, lists: ListNames): Risk[] {
  const { plan, counts, drifted } = review;
  if (plan.kind === "undo") return risksOfUndo(review);
  const isAudit = plan.kind === "audit";
  const { cleared = 0, collisions = 0, joins = 0, additive = 0, unverified } = plan;
  const overwritten = counts.update - additive;
  const onLists = listsText(review.definition, lists);
  const spared = plan.kind === "deletes" ? counts.skipped : (plan.spared ?? 0);
  const there = connectorTitle(review.destination.connector);
  const records = (count: number) => plural(count, "record");
  const found = risksThatApply([
    [
      plan.willHold !== undefined,
      "warn",
      willHoldText(plan),
      "So many at once get a plan of their own. Applying this one writes only the rest of what follows.",
    ],
    [
      counts.delete > 0,
      "danger",
      `${records(counts.delete)} will be deleted from ${review.destination.stream.replaceAll("_", " ")}.`,
      wayBack(review),
    ],
    [
      plan.creates !== undefined,
      "info",
      `${creationCounts(plan.creates ?? [])} will be created in ${there}.`,
      "Each is listed below. Deleting the sync does not remove them.",
    ],
    [
      plan.oldEvents !== undefined,
      "danger",
      `${plural(plan.oldEvents ?? 0, "event is", "events are")} over a day old${isPartial(plan) ? ", and the rest of the source may have more" : ""}.`,
      `They start automations in ${there} as if they had just happened. To leave them out, have the sync filter by time.`,
    ],
    [
      plan.unblocked !== undefined,
      "danger",
      `${plural(plan.unblocked ?? 0, "blocked buyer")} will become mailable.`,
      `An order sync created them in ${there}, blocked until they consent. Approve only if this sync selects people who have consented.`,
    ],
    [
      plan.kind === "renames",
      "warn",
      `${records(counts.update)} will get another address.`,
      `Where a record cannot be renamed, the new address is written separately, and the old record ${mayLeaveDeletes(review) ? "can then be deleted, since this sync mirrors its source" : "stays"}.`,
    ],
    [
      plan.kind === "growth",
      "warn",
      `${records(counts.insert)} will be sent for the first time.`,
      `One that ${there} already has may be overwritten in the mapped fields.`,
    ],
    [
      counts.leave > 0,
      "warn",
      `${records(counts.leave)} will be taken off the sync's lists.`,
      `Leaving a list does not remove a record from ${there}.`,
    ],
    [
      spared > 0,
      "info",
      `${records(spared)} left the source and will not be deleted.`,
      "Each is listed as skipped, with the reason.",
    ],
    [
      cleared > 0,
      "warn",
      `${plural(cleared, "field")} will be cleared.`,
      `The ${plan.revert?.clears ? "mapping" : "source"} is empty where ${there} has a value.${plan.kind === "clears" ? ` ${wayBack(review)}` : ""}`,
    ],
    [joins > 0, "info", `${records(joins)} will be put on ${onLists}.`, ""],
    [
      overwritten > 0 && plan.kind !== "clears",
      isAudit ? "warn" : "info",
      `${records(overwritten)} will be overwritten.`,
      `${isAudit ? `Edits made in ${there} to the mapped fields are lost.` : "Only in the mapped fields."} ${wayBack(review)}`,
    ],
    [
      isAudit && counts.insert > 0,
      "warn",
      `${records(counts.insert)} will be created again.`,
      `Someone may have deleted such a record in ${there} on purpose, or given it another address.`,
    ],
    [isAudit && counts.skipped > 0, "info", notComparedText(plan), "The repair leaves them alone."],
    [
      drifted > 0,
      "warn",
      `${records(drifted)} changed after this plan was made.`,
      "Changed records are marked below and left for the next run.",
    ],
    [
      unverified > 0 && !isAudit,
      "warn",
      `${records(unverified)} could not be compared with ${there}.`,
      "They are counted from what this sync sent before, so one that is shown as new may overwrite a record that is already there.",
    ],
    [
      collisions > 0,
      "warn",
      `${plural(collisions, "record points", "records point")} at the same one in ${there} as another.`,
      "The later change wins.",
    ],
    [
      counts.rejected > 0,
      "info",
      `${records(counts.rejected)} cannot be sent.`,
      "Each is listed with its reason, and tried again when it changes.",
    ],
    [
      counts.insert + counts.update + counts.leave > 0,
      "info",
      `Automations in ${there} may react.`,
      "The sync sends no message itself.",
    ],
    [
      isPartial(plan) && !isAudit,
      "info",
      `This plan covers only ${records(recordsOf(plan))}.`,
      plan.kind === "draft"
        ? "The source has more. Turning the sync on here sends the rest straight after, without asking again."
        : "The source has more, which later runs send without asking.",
    ],
    [
      isAudit && plan.more,
      "info",
      `This audit covers only ${records(recordsOf(plan))}.`,
      "The source has more. Once this plan is applied or rejected, the next audit continues from here.",
    ],
    // Held writes are not compared with the destination, so nothing is promised about them.
    [
      counts.delete + cleared + unverified === 0 && plan.kind !== "renames" && plan.kind !== "growth",
      "good",
      "This plan deletes nothing and clears no field.",
      "",
    ],
  ]);
  const notices = [...(review.overlaps ?? []), ...(plan.sideEffects ?? [])].map(
    ({ summary, detail }): Risk => ({ tone: "warn", title: summary, detail }),
  );
  return [...laterRuns(review, onLists), ...notices, ...found, ...undoLimits(review)];
}
