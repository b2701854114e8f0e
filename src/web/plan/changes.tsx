import { explainReason, explainSkip } from "../../engine/mapping/reasons.ts";
import type { ChangeView, ReviewView } from "../../engine/status/views.ts";
import { RecordItem, recordLabel } from "../approval/record.tsx";
import { type RecordQuery, RecordSearch } from "../approval/search.tsx";
import { Badge } from "../design/parts.tsx";
import { FieldChanges, Text } from "../design/value.tsx";

function remarksOn({ op, key, before, after, reason, formerMatch, joins }: ChangeView): string[] {
  const showsFormer = Object.values(before ?? {}).includes(formerMatch);
  const remarks = [
    reason && (op === "skipped" ? explainSkip : explainReason)(reason),
    reason?.startsWith("duplicate_key") && `The key that they share is ${key}.`,
    op === "update" && joins && "It joins the sync's lists.",
    op === "rejected" && after && "Its opt-out is sent all the same.",
    op === "delete" && key === "" && "Its source record now has another address, and this one is left over.",
    formerMatch && !showsFormer && `It was delivered as ${formerMatch} before.`,
  ];
  return remarks.flatMap((remark) => remark || []);
}

function Change({ change }: { change: ChangeView }) {
  const { op, match, before, after, drifted } = change;
  return (
    <RecordItem op={op} label={recordLabel(change)} mark={drifted && <Badge tone="warn">Changed since the plan</Badge>}>
      {remarksOn(change).map((remark) => (
        <p>
          <Text text={remark} />
        </p>
      ))}
      {op !== "unchanged" && op !== "skipped" && <FieldChanges before={before} after={after} label={match} />}
      {op === "update" && !before && <p class="muted small">There are no current values to compare with.</p>}
    </RecordItem>
  );
}

export function Changes({ review: { changes, matching }, query }: { review: ReviewView; query: RecordQuery }) {
  return <RecordSearch items={changes.map((change) => <Change change={change} />)} matching={matching} query={query} />;
}
