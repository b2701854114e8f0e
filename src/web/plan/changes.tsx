import { explainReason } from "../../engine/mapping/compile.ts";
import type { ChangeView, ReviewView } from "../../engine/views.ts";
import { RecordItem } from "../approval/record.tsx";
import { type RecordQuery, RecordSearch } from "../approval/search.tsx";
import { Badge } from "../design/parts.tsx";
import { FieldChanges, Text } from "../design/value.tsx";

function Change({ change }: { change: ChangeView }) {
  const { op, key, match, before, after, reason, drifted } = change;
  return (
    <RecordItem
      op={op}
      label={match ?? `Record ${key}`}
      mark={drifted && <Badge tone="warn">Changed since the plan</Badge>}
    >
      {reason && (
        <p>
          <Text text={explainReason(reason)} />
        </p>
      )}
      {op !== "unchanged" && <FieldChanges before={before} after={after} label={match} />}
      {op === "update" && !before && <p class="muted small">There are no current values to compare with.</p>}
    </RecordItem>
  );
}

export function Changes({ review: { changes, matching }, query }: { review: ReviewView; query: RecordQuery }) {
  return <RecordSearch items={changes.map((change) => <Change change={change} />)} matching={matching} query={query} />;
}
