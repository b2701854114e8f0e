// Filters a plan's records. The systems are asked only about those whose outline does not decide.
import { chunks } from "../../connectors/shared/chunks.ts";
import type { Plan } from "../../state/plans.ts";
import type { DiffContext } from "../diff/context.ts";
import { asksAboutValues, filterTest } from "./filter.ts";
import { type Item, isHeldWrite, opOfItem, outlineOf, readItems } from "./items.ts";
import { Listing, type ReviewRequest } from "./listing.ts";
import { LOOKUP_REQUESTS } from "./predict.ts";

/** As many as a dry run compares by default. */
const MOST_READ = 10_000;
/** The values of ledger rows are fetched, and so many fit in memory at a time. */
const ROWS_AT_ONCE = 2000;

export class ItemSearch {
  readonly #request: ReviewRequest;
  readonly #passes: ReturnType<typeof filterTest>;
  readonly #listing: Listing<Item>;
  readonly #toRead: Item[] = [];
  #unchecked = 0;

  constructor(request: ReviewRequest) {
    this.#request = request;
    this.#passes = filterTest(request, request.mask);
    this.#listing = new Listing(request.page);
  }

  add(item: Item): void {
    const op = opOfItem(item);
    const { op: wanted = op, field } = this.#request;
    if (wanted !== op) return;
    // Only the destination knows which fields an update changes.
    const isOutlineEnough = !field || op !== "update";
    if (!asksAboutValues(this.#request) || (isOutlineEnough && this.#passes(outlineOf(item))))
      this.#listing.add(op, item);
    else if (!this.#mayPassOnceRead(item)) return;
    else if (this.#toRead.length < MOST_READ) this.#toRead.push(item);
    else this.#unchecked++;
  }

  /** One page of the records that pass. */
  async finish(context: DiffContext, plan: Plan) {
    const { to, meter } = context.pipeline;
    const lastRequest = to.requests() + LOOKUP_REQUESTS;
    const { records = [], rows = [] } = Object.groupBy(this.#toRead, ({ subject }) =>
      "record" in subject ? "records" : "rows",
    );
    for (const items of [...chunks(records, MOST_READ), ...chunks(rows, ROWS_AT_ONCE)]) {
      const { views, isUnasked } = await readItems(context, plan, items, Math.max(0, lastRequest - to.requests()));
      for (const [index, view] of views.entries()) {
        if (this.#passes(view)) this.#listing.add(view.op, items[index] as Item);
        else if (this.#request.search && isUnasked(view)) this.#unchecked++;
      }
      if (items.some(isHeldWrite)) meter.forget();
    }
    return { items: this.#listing.page(), matching: this.#listing.matching, unchecked: this.#unchecked || undefined };
  }

  #mayPassOnceRead(item: Item): boolean {
    const { field, reason, changed } = this.#request;
    const [op, isRow, isHeld] = [opOfItem(item), "state" in item.subject, isHeldWrite(item)];
    if (isHeld) return true;
    if (changed && !item.drifted) return false;
    if (field) return op === "update";
    return reason ? op === "rejected" : op === "update" || isRow;
  }
}
