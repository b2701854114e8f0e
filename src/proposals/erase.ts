import { and, gt, isNotNull, sql } from "drizzle-orm";
import { foldMatch } from "../records/values.ts";
import type { Services } from "../services.ts";
import { inList } from "../state/in-list.ts";
import { proposals } from "../state/schema/proposals.ts";
import { erasure } from "./cleanup.ts";
import { openAnnotations } from "./content.ts";
import { advance } from "./states.ts";

const PAGE_ROWS = 2_000;
const PAGE_BYTES = 6_000_000;

export interface ProposalErasure {
  /** How many proposals named the person. */
  erased: number;
  /** Those that had not been sent, and now never will be. */
  withdrawn: string[];
  /** The connections to which one of them was, or may have been, sent. */
  sentTo: string[];
}

/**
 * Erases the whole input of each proposal that names `match`, since an input with a person cut out is not the one
 * that was approved.
 */
export async function eraseFromProposals(services: Services, match: string): Promise<ProposalErasure> {
  const names = finder(match);
  const result: ProposalErasure = { erased: 0, withdrawn: [], sentTo: [] };
  for await (const page of sealedPages(services)) {
    const ids: string[] = [];
    for (const row of page) {
      // An input that cannot be decrypted cannot be searched, but nobody can read it either.
      const content = await services.sealer.open(row.sealedInput ?? "", row.id).then(JSON.parse, () => undefined);
      if (!names([content?.input, Object.values(await openAnnotations(services, row))])) continue;
      ids.push(row.id);
      const sent = ["applying", "applied", "unknown"].includes(row.status);
      if (sent && !result.sentTo.includes(row.connection)) result.sentTo.push(row.connection);
    }
    if (ids.length === 0) continue;
    const found = inList(proposals.id, ids);
    const [withdrawn] = await services.db.batch([
      advance(services, "withdrawn", [found], { code: "erased" }),
      erasure(services, found),
    ]);
    result.erased += ids.length;
    result.withdrawn.push(...withdrawn.map(({ proposalId }) => proposalId));
  }
  return result;
}

/** Finds `match` as a value or key, or inside a text where it is not just a part of a longer word or address. */
function finder(match: string): (value: unknown) => boolean {
  const escaped = RegExp.escape(foldMatch(match));
  const pattern = new RegExp(
    `(?<![\\p{L}\\p{N}_]|[\\p{L}\\p{N}][.+@-])${escaped}(?![\\p{L}\\p{N}_]|[.+@-][\\p{L}\\p{N}])`,
    "iu",
  );
  const names = (value: unknown): boolean => {
    if (Array.isArray(value)) return value.some(names);
    if (typeof value === "object" && value !== null) return Object.entries(value).some(names);
    return value != null && pattern.test(String(value));
  };
  return names;
}

/** Pages are bounded by bytes, since one input may be over a megabyte. */
async function* sealedPages({ db }: Services) {
  const { position, id, connection, status, sealedInput, sealedAnnotations } = proposals;
  const sealed = isNotNull(sealedInput);
  for (let after = 0; ; ) {
    const sizes = await db
      .select({ position, bytes: sql<number>`length(${sealedInput})` })
      .from(proposals)
      .where(and(sealed, gt(position, after)))
      .orderBy(position)
      .limit(PAGE_ROWS);
    if (sizes.length === 0) return;
    while (sizes.length > 0) {
      const positions: number[] = [];
      for (let bytes = 0; bytes < PAGE_BYTES; ) {
        const row = sizes.shift();
        if (!row) break;
        positions.push(row.position);
        bytes += row.bytes;
        after = row.position;
      }
      const columns = { id, connection, status, sealedInput, sealedAnnotations };
      yield await db.select(columns).from(proposals).where(inList(position, positions));
    }
  }
}
