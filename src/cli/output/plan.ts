import { explainReason, shortfallVerbs } from "../../engine/mapping/reasons.ts";
import { creationCounts, creationType } from "../../engine/status/creations.ts";
import { heldBecause, heldFindings, holdKindOf, willHoldText } from "../../engine/status/holds.ts";
import { type ChangeView, isOpenPlan, type PlanView, type RunView } from "../../engine/status/views.ts";
import type { PlanCounts } from "../../state/counts.ts";
import { listed, number, plural } from "../../wording.ts";
import { type Colour, paint, plain } from "./terminal.ts";

const marks: Record<ChangeView["op"], [symbol: string, colour: Colour, words: string]> = {
  insert: ["+", "green", "to insert"],
  update: ["~", "yellow", "to update"],
  delete: ["-", "red", "to delete"],
  leave: ["<", "yellow", "to leave the lists"],
  rejected: ["!", "red", "rejected"],
  skipped: ["/", "dim", "skipped"],
  unchanged: ["=", "dim", "unchanged"],
};

/** Quoted, so that "", null and "null" can be told apart. */
const literal = (value: unknown) => plain(JSON.stringify(value ?? null));

function changeLines({ op, key, match, formerMatch, before, after, reason, drifted }: ChangeView): string[] {
  const [symbol, colour] = marks[op];
  const keyless = op === "delete" ? "left over from a change of address" : "no key";
  const notes = [
    key === "" ? keyless : match && `key ${key}`,
    formerMatch && `was ${formerMatch}`,
    reason,
    op === "rejected" && after && "its opt-out is still sent",
    drifted && "changed since the plan",
  ]
    .filter(Boolean)
    .join(", ");
  const heading =
    paint(colour, plain(`${symbol} ${match || key || "a row"}`)) + (notes && paint("dim", plain(`  (${notes})`)));
  if (op !== "insert" && op !== "update") return [heading];
  const fields = Object.entries(after ?? {}).flatMap(([name, value]) => {
    const now = `${plain(name)}: ${literal(value)}`;
    if (!before) return [paint(colour, `    ${symbol} ${now}`)];
    if (literal(before[name]) === literal(value)) return [];
    const was = before[name] == null ? [] : [paint("red", `    - ${plain(name)}: ${literal(before[name])}`)];
    return [...was, paint("green", `    + ${now}`)];
  });
  return [heading, ...fields];
}

function countsLine(counts: PlanCounts): string {
  return Object.entries(marks)
    .flatMap(([op, [symbol, colour, words]], index) => {
      const count = counts[op as ChangeView["op"]];
      return count > 0 || index < 3 ? [paint(colour, `${symbol} ${number(count)} ${words}`)] : [];
    })
    .join("   ");
}

function totalsLines({ fields = {}, rejectedBy = {}, invalidBy = {} }: PlanView): string[] {
  const byField = Object.entries(fields).map(([name, effects]) => {
    const counted = Object.entries(effects).map(([effect, count]) => `${number(count)} ${effect}`);
    return `  ${name}: ${counted.join(", ")}`;
  });
  const byReason = (counts: Record<string, number>) =>
    Object.entries(counts).map(([reason, count]) => `  ${number(count)} ${reason}. ${explainReason(reason)}`);
  const titled = (title: string, lines: string[]) =>
    lines.length > 0 ? [paint("dim", title), ...lines.map(plain)] : [];
  return [
    ...titled("Values by field", byField),
    ...titled("Rejected", byReason(rejectedBy)),
    ...titled("Invalid values left out", byReason(invalidBy)),
  ];
}

/** The writes that a plan counted and its apply did not make. */
export function notDoneLines({ total, records }: NonNullable<RunView["notDone"]>): string[] {
  const named = records.map(({ op, key, match, why }) =>
    plain(`  ${match ?? key ?? "A record"} was not ${shortfallVerbs[op]}. ${why}`),
  );
  const rest = total - records.length;
  return [
    paint("yellow", `The apply left out ${plural(total, "record")} that the plan counted:`),
    ...named,
    ...(rest > 0 ? [`  and ${number(rest)} more, which the plan's page lists`] : []),
  ];
}

function heldLines(plan: PlanView): string[] {
  const kind = holdKindOf(plan);
  if (!kind) return plan.willHold ? [paint("yellow", willHoldText(plan))] : [];
  return [
    ...heldFindings(kind, plan).map((finding) => paint("yellow", plain(`Held: ${finding}`))),
    heldBecause(kind, plan),
  ];
}

function revertLines({ revert, sync }: PlanView): string[] {
  if (!revert) return [];
  const { revision, clearable, clears } = revert;
  const command = `countersign syncs save --name ${sync} --revert ${revision} --clear`;
  return [
    `It goes back to revision ${revision}${clears ? `, and clears ${listed(clears)}` : ""}.`,
    ...(clearable ? [`Only later revisions wrote ${listed(clearable)}. To clear that too: ${command}`] : []),
  ].map(plain);
}

function undoLines({ undoes, status }: PlanView): string[] {
  if (!undoes) return [];
  const effect = "Applying it pauses the sync. It leaves what has been edited since, and lifts no opt-out.";
  return [plain(`It undoes the run ${undoes}.`), ...(isOpenPlan(status) ? [paint("yellow", effect)] : [])];
}

function auditLines({ kind, counts: { insert, update, unchanged, skipped } }: PlanView): string[] {
  if (kind !== "audit") return [];
  const compared = plural(insert + update + unchanged, "record");
  return [
    `The audit compared ${compared} with the destination: ${number(update)} edited there, ${number(insert)} missing.`,
    ...(skipped > 0 ? [`The ${number(skipped)} skipped were not compared.`] : []),
  ];
}

function creationLines({ creates }: PlanView): string[] {
  if (!creates) return [];
  const lines = creates.map((each) => `+ ${each.kind} ${each.name}${each.type ? ` (${creationType(each)})` : ""}`);
  return [`First it creates ${creationCounts(creates)}:`, ...lines.map((line) => paint("green", plain(line))), ""];
}

/** A plan as a diff of `changes`, which are some of its records. */
export function planLines(plan: PlanView, changes: ChangeView[]): string[] {
  const { insert, update, delete: deletes, leave, rejected } = plan.counts;
  const shown = changes.filter(({ op }) => op !== "unchanged" && op !== "skipped").length;
  const hidden = insert + update + deletes + leave + rejected - shown;
  const mayApply = isOpenPlan(plan.status);
  const lines = [
    paint("bold", plain(`Plan ${plan.planId} for ${plan.sync}: ${plan.status}`)),
    !!plan.reason && plain(`Reason given: ${plan.reason}`),
    !!plan.refusal && plain(plan.refusal.message),
    ...revertLines(plan),
    ...undoLines(plan),
    ...auditLines(plan),
    ...(mayApply ? heldLines(plan) : []),
    "",
    ...creationLines(plan),
    ...changes.flatMap(changeLines),
    changes.length > 0 && hidden > 0 && paint("dim", `  and ${number(hidden)} more`),
    changes.length > 0 && "",
    countsLine(plan.counts),
    ...totalsLines(plan),
    !!plan.spared && `${number(plan.spared)} of the skipped have left the source and will not be deleted.`,
    plan.unverified > 0 && `${number(plan.unverified)} could not be compared with the destination.`,
    !!plan.oldEvents &&
      paint("yellow", `${number(plan.oldEvents)} events are over a day old, and can start automations.`),
    !!plan.unblocked &&
      paint("yellow", `${number(plan.unblocked)} buyers who are blocked until they consent would become mailable.`),
    !!plan.cleared && `${number(plan.cleared)} fields would be cleared.`,
    !!plan.collisions && `${number(plan.collisions)} match the same record as another; the later change wins.`,
    plan.more &&
      `The source goes on beyond this plan.${plan.kind === "audit" ? " The next audit continues from here." : ""}`,
    !!plan.decision?.note && plain(`Note from ${plan.decision.by.name}: ${plan.decision.note}`),
    "",
    !!plan.approvalUrl && plan.status === "pending" && plain(`A person approves it at ${plan.approvalUrl}`),
    plain(mayApply ? `Apply it before ${plan.expiresAt} with: countersign syncs apply ${plan.planId}` : plan.next),
  ];
  return lines.filter((line) => line !== false);
}
