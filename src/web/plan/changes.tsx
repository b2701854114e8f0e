import type { ChangeView, ReviewView } from "../../engine/views.ts";
import { type Op, ops } from "../approval/counts.tsx";
import { Records } from "../approval/parts.tsx";
import { RecordItem } from "../approval/record.tsx";
import { Pager, SearchBox, useLink } from "../design/paging.tsx";
import { Badge, Card, Empty } from "../design/parts.tsx";
import { FieldChanges, Text } from "../design/value.tsx";
import { number, plural, reasonText } from "../words.ts";

const PAGE_SIZE = 50;

export interface ChangeQuery {
  search?: string;
  op?: Op;
  page: number;
}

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

export function Changes({ review: { changes, matching }, query }: { review: ReviewView; query: ChangeQuery }) {
  const { search, op, page } = query;
  const link = useLink("records");
  const start = (page - 1) * PAGE_SIZE;
  const narrowed = Boolean(search || op || page > 1);
  const rest = matching - changes.length;
  return (
    <Card
      id="records"
      title={op ? `Records: ${ops[op].planned.toLowerCase()}` : "Records"}
      actions={narrowed && <a href={link({ search: undefined, op: undefined, page: undefined })}>Show all</a>}
    >
      <SearchBox form="search" name="search" label="Find a record" value={search} button="Search" />
      {changes.length === 0 ? (
        <Empty icon="search" title={narrowed ? "No record of this plan matches" : "This plan has no records to show"} />
      ) : (
        <>
          <Records unfolded={narrowed} items={changes.map((change) => <Change change={change} />)} />
          <Pager page={page} more={start + changes.length < matching} anchor="records">
            {rest > 0
              ? `${number(start + 1)}–${number(start + changes.length)} of ${number(matching)}. ${number(rest)} more on other pages.`
              : `${plural(matching, "record")} in all.`}
          </Pager>
        </>
      )}
    </Card>
  );
}
