import type { Child, PropsWithChildren } from "hono/jsx";
import { number } from "../../wording.ts";
import { Pager, SearchBox, useLink } from "../design/paging.tsx";
import { Card, Empty } from "../design/parts.tsx";
import { type PageContext, pageNumber } from "../page-context.ts";
import { type Op, opNames, ops } from "./counts.tsx";
import { Records } from "./record.tsx";

export const PAGE_SIZE = 50;
const WORTH_SEARCHING = 5;

export interface RecordQuery {
  search?: string;
  op?: Op;
  page: number;
}

export function recordQuery(c: PageContext): RecordQuery {
  return {
    search: c.req.query("search")?.trim().slice(0, 200) || undefined,
    op: opNames.find((op) => op === c.req.query("op")),
    page: pageNumber(c),
  };
}

/** One page of `matching` records. */
export function RecordSearch({
  items,
  matching,
  query,
  title,
  lead,
  children,
}: PropsWithChildren<{ items: Child[]; matching: number; query: RecordQuery; title?: string; lead?: string }>) {
  const { search, op, page } = query;
  const link = useLink("records");
  const start = (page - 1) * PAGE_SIZE;
  const narrowed = Boolean(search || op || page > 1);
  const rest = matching - items.length;
  return (
    <Card
      id="records"
      title={title ?? (op ? `Records: ${ops[op].planned}` : "What changes")}
      lead={lead}
      actions={narrowed && <a href={link({ search: undefined, op: undefined, page: undefined })}>Show all</a>}
    >
      {(narrowed || matching >= WORTH_SEARCHING) && (
        <SearchBox form="search" name="search" label="Find a record" value={search} button="Search" />
      )}
      {items.length === 0 ? (
        <Empty icon="search" title={narrowed ? "No record matches" : "There are no changes to show"} />
      ) : (
        <>
          <Records unfolded={narrowed} items={items} />
          <Pager page={page} more={start + items.length < matching} anchor="records">
            {rest > 0
              ? `${number(start + 1)}–${number(start + items.length)} of ${number(matching)}; ${number(rest)} on other pages`
              : undefined}
          </Pager>
        </>
      )}
      {children}
    </Card>
  );
}

/** It stands after the decision, which stays the page's first form. */
export function SearchForm({ query }: { query: RecordQuery }) {
  return (
    <form id="search" action="#records" hidden>
      {query.op && <input type="hidden" name="op" value={query.op} />}
    </form>
  );
}
