import type { ChangeView } from "../../engine/status/views.ts";
import type { PlanCounts } from "../../state/counts.ts";
import { number } from "../../wording.ts";
import type { Tone } from "../design/parts.tsx";

export type Op = ChangeView["op"];

/** Each has a symbol of its own, so that colour is never the only difference. */
export const ops: Record<Op, { symbol: string; tone: Tone; planned: string; done: string }> = {
  insert: { symbol: "+", tone: "good", planned: "Add", done: "Added" },
  update: { symbol: "~", tone: "info", planned: "Update", done: "Updated" },
  delete: { symbol: "−", tone: "danger", planned: "Delete", done: "Deleted" },
  leave: { symbol: "←", tone: "warn", planned: "Leave lists", done: "Left lists" },
  rejected: { symbol: "!", tone: "warn", planned: "Rejected", done: "Rejected" },
  unchanged: { symbol: "=", tone: "neutral", planned: "Unchanged", done: "Unchanged" },
  skipped: { symbol: "»", tone: "neutral", planned: "Skipped", done: "Skipped" },
};

export const opNames = Object.keys(ops) as Op[];

export function OpSymbol({ op }: { op: Op }) {
  return (
    <span class={`symbol ${ops[op].tone}`} aria-hidden="true">
      {ops[op].symbol}
    </span>
  );
}

/** With `link`, a tile that counts anything leads to its records. */
export function CountTiles({
  counts,
  link,
  current,
  only = opNames.filter((op) => op !== "leave" || counts.leave > 0),
}: {
  counts: PlanCounts;
  link?: (op: Op) => string | undefined;
  current?: Op;
  only?: Op[];
}) {
  return (
    <ul class={only.length > 3 ? "counts many" : "counts"} aria-label="Records by kind of change">
      {only.map((op) => {
        const href = counts[op] > 0 && link?.(op);
        const content = (
          <>
            <strong>{number(counts[op])}</strong>
            <span>
              <OpSymbol op={op} /> {ops[op].planned}
            </span>
          </>
        );
        return (
          <li class={counts[op] === 0 ? "none" : undefined}>
            {href ? (
              <a href={href} aria-current={op === current ? "true" : undefined}>
                {content}
              </a>
            ) : (
              <div>{content}</div>
            )}
          </li>
        );
      })}
    </ul>
  );
}

/** The counts that are not zero, on one line. */
export function CountLine({ counts, tense }: { counts: PlanCounts; tense: "planned" | "done" }) {
  const shown = opNames.filter((op) => counts[op] > 0 && op !== "unchanged");
  if (shown.length === 0) return <span class="muted">None</span>;
  return (
    <span class="row">
      {shown.map((op) => (
        <span class="count">
          <OpSymbol op={op} /> {number(counts[op])} {tense === "planned" && ops[op].planned !== ops[op].done && "to "}
          {ops[op][tense].toLowerCase()}
        </span>
      ))}
    </span>
  );
}
