import type { ReviewedChange, ReviewView } from "../../engine/status/views.ts";
import { plural } from "../../wording.ts";
import { type Op, opNames } from "../approval/counts.tsx";
import { RecordItem, recordLabel } from "../approval/record.tsx";
import { type RecordQuery, RecordSearch, useRecordsLink } from "../approval/search.tsx";
import { rejectionText, skipText } from "../approval/words.ts";
import { Badge } from "../design/parts.tsx";
import { FieldChanges, Text } from "../design/value.tsx";

function remarksOn({ op, key, before, after, reason, formerMatch, joins, invalid = [] }: ReviewedChange): string[] {
  const showsFormer = Object.values(before ?? {}).includes(formerMatch);
  const remarks = [
    reason && (op === "skipped" ? skipText : rejectionText)(reason),
    ...invalid.map((each) => `One value is left out. ${rejectionText(each)}`),
    reason?.startsWith("duplicate_key") && `The key that they share is ${key}.`,
    op === "update" && joins && "It joins the sync's lists.",
    op === "rejected" && after && "Its opt-out is sent all the same.",
    op === "delete" && key === "" && "Its source record now has another address, and this one is left over.",
    formerMatch && !showsFormer && `It was delivered as ${formerMatch} before.`,
  ];
  return remarks.flatMap((remark) => remark || []);
}

function Change({ change }: { change: ReviewedChange }) {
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

/** `isListed` says which kinds of change the plan keeps the records of. */
export function Changes({
  review,
  query,
  isListed,
}: {
  review: ReviewView;
  query: RecordQuery;
  isListed(op: Op): boolean;
}) {
  const { changes, matching, unchecked, drifted, counts, filterFields } = review;
  const link = useRecordsLink();
  const { changed, page: _, ...others } = query;
  const unlisted = changed && !Object.values(others).some(Boolean) ? drifted - matching : 0;
  return (
    <RecordSearch
      items={changes.map((change) => <Change change={change} />)}
      {...{ matching, unchecked, query }}
      choices={{ ops: opNames.filter((op) => counts[op] > 0 && isListed(op)), fields: filterFields, changed: true }}
      lead={
        drifted > 0 &&
        !changed && (
          <a href={link({ changed: true })}>See the {plural(drifted, "record")} that changed since the plan</a>
        )
      }
    >
      {unlisted > 0 && (
        <p class="muted small">
          {plural(unlisted, "record")} cannot be listed, having left the source or come into it since the plan was made.
        </p>
      )}
    </RecordSearch>
  );
}
