import type { ProposalReview } from "../../proposals/views.ts";
import { isObject } from "../../records/json.ts";
import { noCounts } from "../../state/counts.ts";
import { plural } from "../../wording.ts";
import { CountTiles, type Op } from "../approval/counts.tsx";
import { RecordItem } from "../approval/record.tsx";
import { PAGE_SIZE, type RecordQuery, RecordSearch } from "../approval/search.tsx";
import { Card, Facts } from "../design/parts.tsx";
import { changedFields, FieldChanges, Text, Value } from "../design/value.tsx";

type Preview = NonNullable<ProposalReview["preview"]>;
type Change = NonNullable<Preview["changes"]>[number];

function opOf({ before, after }: Change): Op {
  if (!after) return before ? "delete" : "skipped";
  if (!before) return "insert";
  return changedFields(before, after).length > 0 ? "update" : "unchanged";
}

export function ChangeCounts({ preview: { changes = [], omitted } }: { preview: Preview }) {
  if (changes.length === 0) return null;
  const counts = noCounts();
  for (const change of changes) counts[opOf(change)]++;
  return (
    <div class="stack tight">
      <CountTiles
        counts={counts}
        only={counts.skipped + counts.unchanged > 0 ? undefined : ["insert", "update", "delete"]}
      />
      {Boolean(omitted) && (
        <p class="muted small">It also touches {plural(omitted ?? 0, "more record")}, which were not compared.</p>
      )}
    </div>
  );
}

export function Changes({ preview: { changes = [], omitted }, query }: { preview: Preview; query: RecordQuery }) {
  if (changes.length === 0) return null;
  const sought = query.search?.toLowerCase() ?? "";
  const matching = changes.filter((change) => JSON.stringify(change).toLowerCase().includes(sought));
  const items = matching.slice((query.page - 1) * PAGE_SIZE, query.page * PAGE_SIZE).map((change) => (
    <RecordItem op={opOf(change)} label={change.label}>
      <FieldChanges {...change} />
      {opOf(change) === "skipped" && <p class="muted">There is no such record.</p>}
    </RecordItem>
  ));
  return (
    <RecordSearch items={items} matching={matching.length} query={query}>
      {Boolean(omitted) && (
        <p class="muted small">{plural(omitted ?? 0, "more record")} not shown here. The request below is complete.</p>
      )}
    </RecordSearch>
  );
}

const WHOLE = Number.POSITIVE_INFINITY;

export function Message({ message, proposalId }: { message: NonNullable<Preview["message"]>; proposalId: string }) {
  const { from, to, subject, html, text } = message;
  return (
    <Card title="The message" id="message">
      <Facts
        facts={{
          From: from && <Value value={from} />,
          To: to.length > 0 && <Value value={to} limit={WHOLE} />,
          Subject: subject && <Value value={subject} limit={WHOLE} />,
        }}
      />
      {html && (
        <div class="stack tight">
          <iframe class="message" title="Preview of the message" sandbox="" src={`/proposals/${proposalId}/message`} />
          <p class="muted small">Pictures, links and scripts are switched off in this preview.</p>
        </div>
      )}
      {text && (
        <p class="quote">
          <Text text={text} />
        </p>
      )}
    </Card>
  );
}

const isFilledObject = (value: unknown): value is object => isObject(value) && Object.keys(value).length > 0;

const isShortList = (value: unknown): value is object[] =>
  Array.isArray(value) && value.length > 0 && value.length <= 5 && value.every(isFilledObject);

function leaves(value: unknown, path: string[] = []): [string, unknown][] {
  if (isShortList(value)) return value.flatMap((item, index) => leaves(item, [...path, String(index + 1)]));
  if (!isFilledObject(value)) return [[path.join(" › "), value]];
  return Object.entries(value).flatMap(([name, inner]) => (inner === undefined ? [] : leaves(inner, [...path, name])));
}

/** Nothing here is ever cut: it is what the digest covers. */
export function InputFields({ action, input, html }: { action: string; input: unknown; html?: string }) {
  return (
    <dl class="fields">
      {[["action", action] as const, ...leaves(input)].map(([name, value]) => (
        <>
          <dt>
            <Text text={name} />
          </dt>
          <dd>
            {typeof value === "string" && value === html ? (
              <details>
                <summary>Show the HTML</summary>
                <Text text={value} />
              </details>
            ) : (
              <Value value={value} limit={WHOLE} />
            )}
          </dd>
        </>
      ))}
    </dl>
  );
}

export function Input({ proposal: { action }, input, preview }: ProposalReview) {
  return (
    <Card title="The request, in full" id="input">
      <InputFields action={action} input={input} html={preview?.message?.html} />
    </Card>
  );
}
