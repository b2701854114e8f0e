// Compares the destination with the mapped source, for records that the ledger calls delivered.
import type { Candidate } from "../diff/candidates.ts";
import type { Write } from "../diff/change.ts";
import { isEquivalent } from "../diff/compare.ts";
import type { DiffContext } from "../diff/context.ts";
import { diff } from "../diff/diff.ts";
import { namesErased } from "../diff/erasures.ts";
import { type Facts, gatherFacts } from "../diff/facts.ts";
import type { Rules } from "../diff/rules.ts";

export interface Difference {
  /** The write that would repair it. It is an insert if the destination lacks the record. */
  change: Write;
  /** The fields in which the destination has something else. */
  fields: string[];
}

export interface Comparison {
  /** How many records the destination answered for, and how many it did not. */
  compared: number;
  unverified: number;
  differences: Difference[];
  destination: Facts["destination"];
}

/** The diff decides what the destination should hold, so field rules, opt-outs, erasures and proposals all count. */
export async function compare(
  context: DiffContext,
  read: Candidate[],
  maxRequests: number,
  rules: Rules = context,
): Promise<Comparison> {
  const { ledger, erased, pipeline } = context;
  const rows = ledger?.find(read.flatMap(({ unchanged, record }) => (unchanged ? record.key : [])));
  const candidates = read.flatMap((candidate): Candidate[] => {
    const { record } = candidate;
    const row = rows?.get(record.key);
    if (row?.state !== "delivered" || row.digest !== record.digest) return [];
    return erased && namesErased([record.key, record.values], erased) ? [] : [{ ...candidate, unchanged: false, row }];
  });
  const facts = await gatherFacts(context, { candidates }, { maxRequests });
  const answered = candidates.filter(({ record }) => facts.destination.has(record.match));
  const declared = new Map(pipeline.destinationFields?.map((field) => [field.name, field]));
  const differences = answered.flatMap((candidate): Difference[] => {
    const change = diff(candidate, facts, rules);
    if (change.action !== "write") return [];
    const existing = facts.destination.get(change.match);
    const differs = ([name, value]: [string, unknown]) =>
      value !== undefined && !isEquivalent(value, existing?.values[name], declared.get(name));
    const fields = existing
      ? Object.entries(change.values)
          .filter(differs)
          .map(([name]) => name)
      : [];
    return existing && fields.length === 0 ? [] : [{ change, fields }];
  });
  return {
    compared: answered.length,
    unverified: candidates.length - answered.length,
    differences,
    destination: facts.destination,
  };
}
