// The records on a proposal's page. A preview reads only the first of a long list, so the others are previewed in parts.
import type { Action, Preview } from "../connectors/contract/action.ts";
import { chunks } from "../connectors/shared/chunks.ts";
import type { Op } from "../engine/diff/change.ts";
import { effectsOf, filterTest } from "../engine/plan/filter.ts";
import { PAGE_SIZE } from "../engine/plan/listing.ts";
import type { RecordFilter } from "../engine/status/views.ts";
import { isObject } from "../records/json.ts";
import { searchFor } from "../records/search.ts";
import { withItems } from "./baseline.ts";
import type { ProposalReview } from "./views.ts";

/** A record can take a request of its own, and this many are read for one page. */
const MOST_READ = 100;

type Change = NonNullable<Preview["changes"]>[number];
type Records = NonNullable<ProposalReview["records"]>;
export type RecordsRequest = Pick<RecordFilter, "search" | "op" | "field"> & { page?: number };

export function opOfChange({ before, after }: Change, { leavesList }: Preview): Op {
  if (!after) return before ? "delete" : "skipped";
  if (!before) return "insert";
  if (effectsOf({ op: "update", before, after }).size === 0) return "unchanged";
  return leavesList ? "leave" : "update";
}

const itemsOf = ({ items }: Action, input: unknown) => (items && (input as Record<string, unknown[]>)[items]) || [];

/** An address or an id is its own name. A row goes by its key. */
function nameOf(item: unknown): string {
  if (!isObject(item)) return String(item);
  const naming = isObject(item.key) ? item.key : "id" in item ? { id: item.id } : item;
  return Object.entries(naming)
    .map(([name, value]) => `${name} ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
}

/** The names of the input's items at these positions. */
export function itemNames(action: Action, input: unknown, positions: number[]): Record<number, string> {
  const items = itemsOf(action, input);
  return Object.fromEntries(positions.filter((at) => at < items.length).map((at) => [at, nameOf(items[at])]));
}

interface Proposed {
  action: Action;
  input: unknown;
  precondition: string | undefined;
  /** The preview of the whole input. */
  first: Preview;
}

/** One page of the records that pass the filter, wherever they stand in the proposal. */
export async function listRecords(proposed: Proposed, { page = 1, ...filter }: RecordsRequest): Promise<Records> {
  const { action, input, first } = proposed;
  const items = first.omitted ? itemsOf(action, input) : [];
  const pageSize = items.length > 0 ? items.length - (first.omitted ?? 0) : PAGE_SIZE;
  const onPage = <Item>(all: Item[]) => all.slice((page - 1) * pageSize, page * pageSize);
  const passing = (changes: Records["changes"], search: string | undefined) => {
    const passes = filterTest({ ...filter, search });
    return changes.filter(({ op, label, before, after }) =>
      passes({ op, match: label, before: before ?? undefined, after: after ?? undefined }),
    );
  };
  const parts = new Parts(proposed, pageSize);
  const result = (changes: Records["changes"], matching: number, unchecked = 0): Records => ({
    changes,
    matching,
    pageSize,
    unchecked: unchecked || undefined,
    ...parts.findings(),
  });
  if (items.length === 0) {
    const found = passing(parts.first, filter.search);
    return result(onPage(found), found.length, first.omitted);
  }

  const hasWords = searchFor(filter.search);
  const { named = [], others = [] } = Object.groupBy(items.keys(), (at) => (hasWords(items[at]) ? "named" : "others"));
  // The words can also be in a record's present values, which a long list is read for only if it lacks them itself.
  const alsoRead = named.length === 0 || items.length <= MOST_READ ? others.slice(0, MOST_READ) : [];
  const unread = others.length - alsoRead.length;
  if (!filter.op && !filter.field && alsoRead.length === 0)
    return result(await parts.read(onPage(named)), named.length, unread);
  const found = [
    ...passing(await parts.read(named.slice(0, MOST_READ)), undefined),
    ...passing(await parts.read(alsoRead), filter.search),
  ];
  return result(onPage(found), found.length, unread + Math.max(0, named.length - MOST_READ));
}

/** Previews some of an input's items, and remembers what those previews say beside their records. */
class Parts {
  readonly first: Records["changes"];
  readonly #proposed: Proposed;
  readonly #size: number;
  readonly #previews: Preview[];

  constructor(proposed: Proposed, size: number) {
    this.#proposed = proposed;
    this.#size = size;
    this.#previews = [proposed.first];
    this.first = changesIn(proposed.first);
  }

  async read(positions: number[]): Promise<Records["changes"]> {
    const { action, input, precondition } = this.#proposed;
    const changes: Records["changes"] = [];
    for (const part of chunks(positions, this.#size)) {
      if (part.length === this.#size && part.every((position, index) => position === index)) {
        changes.push(...this.first);
        continue;
      }
      const preview = (await action.preview?.(withItems(action, input, part), precondition)) ?? {};
      this.#previews.push(preview);
      for (const { label, ...change } of changesIn(preview)) {
        // A record that has no name is labelled with its place in the part.
        const [, word, place] = /^(Row|Record) (\d+)$/.exec(label) ?? [];
        const position = part[Number(place) - 1];
        changes.push({ ...change, label: position === undefined ? label : `${word} ${position + 1}` });
      }
    }
    return changes;
  }

  findings(): Pick<Records, "notes" | "fields"> {
    const notes = new Set(this.#previews.flatMap((each) => each.notes ?? []));
    const changes = this.#previews.flatMap((each) => (each.leavesList ? [] : (each.changes ?? [])));
    return {
      notes: [...notes.difference(new Set(this.#proposed.first.notes))],
      fields: [...new Set(changes.flatMap(({ after }) => Object.keys(after ?? {})))],
    };
  }
}

const changesIn = (preview: Preview) =>
  (preview.changes ?? []).map((change) => ({ ...change, op: opOfChange(change, preview) }));
