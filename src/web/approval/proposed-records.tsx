import { opOfChange } from "../../proposals/records.ts";
import type { ProposalReview } from "../../proposals/views.ts";
import { FieldChanges, Text } from "../design/value.tsx";
import { RecordItem } from "./record.tsx";
import { type RecordQuery, RecordSearch } from "./search.tsx";

export function ProposedRecords({
  review: { preview, records },
  query,
}: {
  review: ProposalReview;
  query: RecordQuery;
}) {
  if (!preview || !records || !(preview.changes?.length || preview.omitted)) return null;
  const { changes, fields, notes, ...paging } = records;
  const ops = (preview.changes ?? []).map((each) => opOfChange(each, preview));
  // The records that have not been read can be of these kinds too.
  if (preview.omitted) ops.push(preview.leavesList ? "leave" : "update", "unchanged", "skipped");
  const items = changes.map(({ op, ...change }) => (
    <RecordItem op={op} label={change.label}>
      {op !== "leave" && <FieldChanges {...change} />}
      {op === "skipped" && <p class="muted">There is no such record.</p>}
    </RecordItem>
  ));
  return (
    <RecordSearch items={items} {...paging} query={query} choices={{ ops, fields }}>
      {notes.map((note) => (
        <p class="muted">
          <Text text={note} />
        </p>
      ))}
    </RecordSearch>
  );
}
