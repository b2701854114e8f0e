import type { Child, PropsWithChildren } from "hono/jsx";
import { PAGE_SIZE } from "../../engine/plan/listing.ts";
import type { RecordFilter } from "../../engine/status/views.ts";
import { number, plural } from "../../wording.ts";
import { Choice, Select } from "../design/forms.tsx";
import { Pager, SearchBox, useLink } from "../design/paging.tsx";
import { Card, Empty } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { type PageContext, pageNumber } from "../page-context.ts";
import { type Op, opNames, ops } from "./counts.tsx";
import { Records } from "./record.tsx";
import { rejectionText } from "./words.ts";

const WORTH_SEARCHING = 5;
const FORM = "search";

export type RecordQuery = RecordFilter & { page: number };

export function recordQuery(c: PageContext): RecordQuery {
  const text = (name: string, most: number) => c.req.query(name)?.slice(0, most) || undefined;
  return {
    search: text("search", 200)?.trim() || undefined,
    op: opNames.find((op) => op === c.req.query("op")),
    field: text("field", 500),
    reason: text("reason", 600),
    changed: c.req.query("changed") === "yes" || undefined,
    page: pageNumber(c),
  };
}

/** The address of the records that pass this filter and no other. */
export function useRecordsLink() {
  const link = useLink("records");
  return ({ search, op, field, reason, changed }: RecordFilter) =>
    link({ search, op, field, reason, changed: changed ? "yes" : undefined, page: undefined });
}

/** What the records can be filtered by, beside words. */
export interface FilterChoices {
  ops?: Op[];
  fields?: string[];
  /** They can have changed since the plan was made. */
  changed?: boolean;
}

/** A filter that is in force has its control, even where it would not be offered. */
function Filters({ choices, query }: { choices: FilterChoices; query: RecordQuery }) {
  const kinds = opNames.filter((op) => op === query.op || choices.ops?.includes(op));
  const fields = [...new Set([...(choices.fields ?? []), ...(query.field ? [query.field] : [])])];
  const [byKind, byField] = [query.op || kinds.length > 1, query.field || fields.length > 1];
  if (!byKind && !byField && !choices.changed) return null;
  return (
    <div class="filters">
      {byKind && (
        <Select
          form={FORM}
          name="op"
          label="Kind of change"
          value={query.op}
          options={{ "": "Any", ...Object.fromEntries(kinds.map((op) => [op, ops[op].planned])) }}
        />
      )}
      {byField && (
        <Select
          form={FORM}
          name="field"
          label="Field"
          value={query.field ?? ""}
          options={{ "": "Any", ...Object.fromEntries(fields.map((name) => [name, name])) }}
        />
      )}
      {choices.changed && (
        <Choice form={FORM} name="changed" value="yes" checked={query.changed} label="Changed since the plan" />
      )}
    </div>
  );
}

interface RecordSearchProps {
  items: Child[];
  matching: number;
  /** How many more might match, whose values were not read. */
  unchecked?: number;
  pageSize?: number;
  query: RecordQuery;
  choices?: FilterChoices;
  title?: string;
  lead?: Child;
}

/** One page of `matching` records. */
export function RecordSearch({
  items,
  matching,
  unchecked,
  pageSize = PAGE_SIZE,
  query,
  choices = {},
  title,
  lead,
  children,
}: PropsWithChildren<RecordSearchProps>) {
  const { page, ...filter } = query;
  const link = useRecordsLink();
  const start = (page - 1) * pageSize;
  const filtered = Object.values(filter).some(Boolean);
  const narrowed = filtered || page > 1;
  const onPage = Math.max(0, Math.min(pageSize, matching - start));
  return (
    <Card
      id="records"
      title={title ?? (filter.op ? `Records: ${ops[filter.op].planned}` : "What changes")}
      lead={lead}
      actions={narrowed && <a href={link({})}>Show all</a>}
    >
      {(narrowed || matching >= WORTH_SEARCHING) && (
        <div class="stack tight">
          <Filters choices={choices} query={query} />
          <SearchBox form={FORM} name="search" label="Find a record" value={filter.search} button="Search" />
        </div>
      )}
      {filter.reason && (
        <p>
          <strong>Only those with this fault:</strong> <Text text={rejectionText(filter.reason)} />
        </p>
      )}
      {filtered && matching > 0 && <p class="muted small">{plural(matching, "record matches", "records match")}.</p>}
      {items.length === 0 ? (
        <Empty icon="search" title={narrowed ? "No record matches" : "There are no changes to show"} />
      ) : (
        <Records unfolded={narrowed} items={items} />
      )}
      {onPage > 0 && (
        <Pager page={page} more={start + onPage < matching} anchor="records">
          {matching > onPage
            ? `${number(start + 1)}–${number(start + onPage)} of ${number(matching)}; ${number(matching - onPage)} on other pages`
            : undefined}
        </Pager>
      )}
      {filtered && unchecked && (
        <p class="muted small">
          The present values of {plural(unchecked, "more record")} were not read, since there are so many. A search for
          an address or a key finds those too.
        </p>
      )}
      {children}
    </Card>
  );
}

/** It stands after the decision, which stays the page's first form. */
export function SearchForm({ query }: { query: RecordQuery }) {
  return (
    <form id={FORM} action="#records" hidden>
      {query.reason && <input type="hidden" name="reason" value={query.reason} />}
    </form>
  );
}
