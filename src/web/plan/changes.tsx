import type { ChangeView, ReviewView } from "../../engine/views.ts";
import { RecordItem } from "../approval/record.tsx";
import { type RecordQuery, RecordSearch } from "../approval/search.tsx";
import { Badge } from "../design/parts.tsx";
import { FieldChanges, Text } from "../design/value.tsx";
import { reasonText } from "../words.ts";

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
          <Text text={reasonText(reason)} />
        </p>
      )}
      {op !== "unchanged" && <FieldChanges before={before} after={after} />}
      {op === "update" && !before && <p class="muted small">The current values could not be read.</p>}
    </RecordItem>
  );
}

export function Changes({ review: { changes, matching }, query }: { review: ReviewView; query: RecordQuery }) {
  return <RecordSearch items={changes.map((change) => <Change change={change} />)} matching={matching} query={query} />;
}
