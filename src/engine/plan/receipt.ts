// An apply may do less than its plan said. Its receipt names each record concerned, and why.

import { chunks } from "../../connectors/shared/chunks.ts";
import type { Erased } from "../diff/erasures.ts";
import { namesErased } from "../diff/erasures.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Shortfall } from "../ledger/receipts.ts";
import { type Row, sourceKeyOf } from "../ledger/row.ts";
import { explainReason, explainSkip } from "../mapping/reasons.ts";
import { maskRecord } from "../status/masking.ts";
import type { ShortfallView } from "../status/views.ts";
import type { PlannedIds } from "./contents.ts";
import { leaveKey } from "./digests.ts";
import { filterTest } from "./filter.ts";
import { Listing, type ReviewRequest } from "./listing.ts";

interface Ending {
  /** The run's first sequence number. */
  firstSequence: number;
  /** The run got through its whole window. */
  complete: boolean;
  erased: Erased | undefined;
}

/** Compares the ledger, as the apply left it, with what the plan would have written. */
export function shortfallsOf(
  ledger: Ledger,
  ids: PlannedIds,
  { firstSequence, complete, erased }: Ending,
): Shortfall[] {
  const notMet = complete ? "source_changed" : "run_ended";
  const shortfalls = new Map<string, Shortfall>();
  function check(
    op: Shortfall["op"],
    all: string[],
    reasonFor: (row: Row | undefined, id: string) => string | undefined,
  ) {
    for (const some of chunks(all, 5000)) {
      const rows = ledger.find(some);
      for (const id of some) {
        const row = rows.get(id);
        const reason = reasonFor(row, id);
        if (!reason) continue;
        const named = { key: row ? sourceKeyOf(row) : op === "write" ? id : undefined, match: row?.match ?? undefined };
        const rejected = row?.state === "rejected" || row?.state === "delete_rejected" || undefined;
        shortfalls.set(
          op === "leave" ? leaveKey(id) : id,
          erased && namesErased(named, erased) ? { op, reason: "erased" } : { op, ...named, reason, rejected },
        );
      }
    }
  }

  const ofWrite = (since: number) => (row: Row | undefined) => {
    if (!row || row.sequence < since) return notMet;
    if (row.state === "delivered") return undefined;
    if (row.state === "withheld") return "change_held";
    return row.state === "superseded" ? "superseded" : (row.reason ?? notMet);
  };
  check("write", ids.writes, ofWrite(firstSequence));
  check("write", ids.retries, ofWrite(0));

  const leftBy = new Map(ids.deletes.map(([id, after]) => [id, after]));
  check("delete", [...leftBy.keys()], (row, id) => {
    // An orphan has no row either if the write that would have left it behind was not made.
    if (!row) return shortfalls.get(leftBy.get(id) ?? "")?.reason;
    if (row.state === "deleted") return undefined;
    if (row.state === "held") return complete ? "delete_held" : notMet;
    if (row.state === "gone") return complete ? (row.reason ?? "destination_changed") : notMet;
    return ["kept", "shared", "delete_rejected"].includes(row.state) ? (row.reason ?? notMet) : notMet;
  });
  const unlistedAfter = new Map(ids.leaves.map(([id, after]) => [id, after]));
  check("leave", [...unlistedAfter.keys()], (row, id) => {
    if (!row) return shortfalls.get(unlistedAfter.get(id) ?? "")?.reason;
    return row.membership === "left" ? undefined : complete && row.membership === "held" ? "change_held" : notMet;
  });
  return [...shortfalls.values()];
}

/** One page of a receipt. */
export function listShortfalls(shortfalls: Shortfall[], request: Omit<ReviewRequest, "op">) {
  const listing = new Listing<Shortfall>(request.page);
  const passes = filterTest({ search: request.search });
  const shown = shortfalls.map((each) => maskRecord(each, request.mask));
  for (const each of shown) if (passes({ key: each.key, match: each.match })) listing.add("skipped", each);
  const records = listing.page().map(
    ({ rejected, ...each }): ShortfallView => ({
      ...each,
      why: (rejected ? explainReason : explainSkip)(each.reason),
    }),
  );
  return { total: shortfalls.length, matching: listing.matching, records };
}
