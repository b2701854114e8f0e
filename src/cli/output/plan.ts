import type { ChangeView, PlanView } from "../../engine/status/views.ts";
import type { PlanCounts } from "../../state/counts.ts";
import { number } from "../../wording.ts";
import { type Colour, paint, plain } from "./terminal.ts";

const marks: Record<ChangeView["op"], [symbol: string, colour: Colour, words: string]> = {
  insert: ["+", "green", "to insert"],
  update: ["~", "yellow", "to update"],
  delete: ["-", "red", "to delete"],
  rejected: ["!", "red", "rejected"],
  skipped: ["/", "dim", "skipped"],
  unchanged: ["=", "dim", "unchanged"],
};

/** Quoted, so that "", null and "null" can be told apart. */
const literal = (value: unknown) => plain(JSON.stringify(value ?? null));

function changeLines({ op, key, match, before, after, reason, drifted }: ChangeView): string[] {
  const [symbol, colour] = marks[op];
  const notes = [match && `key ${key}`, reason, drifted && "changed since the plan"].filter(Boolean).join(", ");
  const heading = paint(colour, plain(`${symbol} ${match ?? key}`)) + (notes && paint("dim", plain(`  (${notes})`)));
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

/** A plan as a diff of `changes`, which are some of its records. */
export function planLines(plan: PlanView, changes: ChangeView[]): string[] {
  const { insert, update, delete: deletes, rejected } = plan.counts;
  const shown = changes.filter(({ op }) => op !== "unchanged" && op !== "skipped").length;
  const hidden = insert + update + deletes + rejected - shown;
  const mayApply = ["pending", "approved", "ready"].includes(plan.status);
  const lines = [
    paint("bold", plain(`Plan ${plan.planId} for ${plan.sync}: ${plan.status}`)),
    "",
    ...changes.flatMap(changeLines),
    changes.length > 0 && hidden > 0 && paint("dim", `  and ${number(hidden)} more`),
    changes.length > 0 && "",
    countsLine(plan.counts),
    plan.unverified > 0 && `${number(plan.unverified)} could not be compared with the destination.`,
    !!plan.cleared && `${number(plan.cleared)} fields would be cleared.`,
    !!plan.collisions && `${number(plan.collisions)} match the same record as another; the later change wins.`,
    plan.more && "The source goes on beyond this plan.",
    !!plan.decision?.note && plain(`Note from ${plan.decision.by.name}: ${plan.decision.note}`),
    "",
    !!plan.approvalUrl && plan.status === "pending" && plain(`A person approves it at ${plan.approvalUrl}`),
    plain(mayApply ? `Apply it before ${plan.expiresAt} with: countersign syncs apply ${plan.planId}` : plan.next),
  ];
  return lines.filter((line) => line !== false);
}
