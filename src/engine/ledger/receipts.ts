import { matchNames } from "../../records/compound-match.ts";
import { foldMatch } from "../../records/values.ts";
import { DAY_MS } from "../../time.ts";
import type { Store } from "../object/store.ts";
import { asLists } from "./storage.ts";

const KEPT_DAYS = 30;

/** A write that a plan counted and its apply did not make. */
export interface Shortfall {
  op: "write" | "delete" | "leave";
  key?: string;
  match?: string;
  reason: string;
  /** The destination refused it. */
  rejected?: boolean;
}

/** For each apply, the records for which it did less than its plan said. Many share a stored row. */
export class Receipts {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  add(runId: string, shortfalls: Shortfall[], now: number): void {
    this.#store.write("delete from receipts where run_id = ?", runId);
    this.append(runId, shortfalls, now);
  }

  append(runId: string, shortfalls: Shortfall[], now: number): void {
    for (const list of asLists(shortfalls))
      this.#store.write("insert into receipts values (?, ?, ?)", runId, now, list);
  }

  of(runId: string): Shortfall[] {
    const rows = this.#store.rows<[string]>("select items from receipts where run_id = ? order by rowid", runId);
    return rows.flatMap(([items]) => JSON.parse(items));
  }

  expire(now: number): void {
    this.#store.write("delete from receipts where made_at < ?", now - KEPT_DAYS * DAY_MS);
  }

  /** Leaves the person's place in each receipt, without their key or match value. */
  erase(match: string): void {
    const names = (each: Shortfall) =>
      matchNames(each.match, match) || (match.includes("@") && foldMatch(each.key ?? "") === match);
    for (const [id] of this.#store.rows<[number]>("select rowid from receipts")) {
      const items: Shortfall[] = JSON.parse(this.#store.value("select items from receipts where rowid = ?", id));
      if (!items.some(names)) continue;
      const rest = items.map((each) => (names(each) ? { op: each.op, reason: "erased" } : each));
      this.#store.write("update receipts set items = ? where rowid = ?", JSON.stringify(rest), id);
    }
  }
}
