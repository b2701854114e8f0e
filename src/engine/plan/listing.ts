import type { Op } from "../diff/change.ts";
import type { Mask } from "../status/masking.ts";
import type { RecordFilter } from "../status/views.ts";

export const PAGE_SIZE = 50;
/** What an approver most needs to see comes first. */
const ORDER: Op[] = ["delete", "leave", "update", "insert", "rejected", "skipped", "unchanged"];

export interface ReviewRequest extends RecordFilter {
  page: number;
  /** What a filter must not look in. */
  mask?: Mask;
}

/** Collects one page of records, and counts them all. */
export class Listing<Item> {
  matching = 0;
  readonly #end: number;
  readonly #groups = new Map<Op, Item[]>(ORDER.map((op) => [op, []]));

  constructor(page: number) {
    this.#end = page * PAGE_SIZE;
  }

  add(op: Op, item: Item): void {
    this.matching++;
    const group = this.#groups.get(op) as Item[];
    if (group.length < this.#end) group.push(item);
  }

  page(): Item[] {
    return [...this.#groups.values()].flat().slice(this.#end - PAGE_SIZE, this.#end);
  }
}
