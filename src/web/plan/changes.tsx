import { explainReason } from "../../engine/mapping/compile.ts";
import type { ChangeView, ReviewView } from "../../engine/status/views.ts";
import { RecordItem } from "../approval/record.tsx";
import { type RecordQuery, RecordSearch } from "../approval/search.tsx";
import { Badge } from "../design/parts.tsx";
import { FieldChanges, Text } from "../design/value.tsx";

const skipReasons = new Map([
  ["superseded", "Another source record matches the same one, and changed later."],
  ["update_only", "It is not there yet, and this sync only updates."],
  ["insert_only", "It is already there, and this sync only adds."],
  ["still_claimed", "It left the source, but another source record still matches it, so it stays."],
  ["opted_out", "It left the source, but the person has opted out, so it stays to remember that."],
  ["older_than_sync", "It left the source, but is older than this sync, so it stays."],
]);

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
          <Text text={(op === "skipped" && skipReasons.get(reason)) || explainReason(reason)} />
        </p>
      )}
      {op !== "unchanged" && op !== "skipped" && <FieldChanges before={before} after={after} label={match} />}
      {op === "update" && !before && <p class="muted small">There are no current values to compare with.</p>}
    </RecordItem>
  );
}

export function Changes({ review: { changes, matching }, query }: { review: ReviewView; query: RecordQuery }) {
  return <RecordSearch items={changes.map((change) => <Change change={change} />)} matching={matching} query={query} />;
}
