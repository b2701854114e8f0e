import { heldAction, holdKindOf } from "../../engine/status/holds.ts";
import type { PlanView } from "../../engine/status/views.ts";
import { plural } from "../../wording.ts";
import { CountLine } from "../approval/counts.tsx";
import { Asked } from "../approval/parts.tsx";
import { Badge, QueueItem } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { draftSize, repairsText } from "../plan/summary.ts";
import { capitalised } from "../words.ts";

export function planTitle(plan: PlanView): string {
  const sync = `the sync “${plan.sync}”`;
  if (plan.kind === "window") return `Send the next changes of ${sync}`;
  if (plan.kind === "audit" && plan.status === "clean") return `Audit the destination of ${sync}`;
  if (plan.kind === "undo") return `Undo a run of ${sync}`;
  if (plan.kind === "audit") return `Repair ${repairsText(plan)} at the destination of ${sync}`;
  if (plan.kind === "deletes") return `Delete up to ${plural(plan.counts.delete, "record")} held back by ${sync}`;
  const held = holdKindOf(plan);
  return held
    ? `${capitalised(heldAction(held, plan))}, held back by ${sync}`
    : `Turn on ${sync}, for ${draftSize(plan)}`;
}

export function PlanItem({ plan }: { plan: PlanView }) {
  return (
    <QueueItem href={`/plans/${plan.planId}`} title={planTitle(plan)}>
      <div class="row">
        {plan.counts.delete > 0 && <Badge tone="danger">Deletes</Badge>}
        {plan.kind === "draft" && <Badge tone="warn">Allows later runs</Badge>}
        {plan.kind === "undo" && <Badge tone="warn">Pauses the sync</Badge>}
        {!holdKindOf(plan) && <CountLine counts={plan.counts} tense="planned" />}
      </div>
      <p class="muted small">
        <Asked actor={plan.createdBy} at={plan.createdAt} />. Expires <Time at={plan.expiresAt} />.
      </p>
    </QueueItem>
  );
}
