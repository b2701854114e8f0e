// Records what a proposal does to the records that syncs can write, so that no sync undoes it.
import { and, eq, gte, lt, or, type SQL, sql } from "drizzle-orm";
import type { TouchedRecord } from "../connectors/contract/action.ts";
import { chunks } from "../connectors/shared/chunks.ts";
import { joinMatch, matchName } from "../records/compound-match.ts";
import { foldMatch } from "../records/values.ts";
import type { Services } from "../services.ts";
import { type Connection, versionOf } from "../state/connections.ts";
import type { IdField } from "../state/identifiers.ts";
import { inList } from "../state/in-list.ts";
import { inForce, type OverrideHashes, overrideHashes } from "../state/overrides.ts";
import { type Edit, overrides } from "../state/schema/overrides.ts";
import { proposals } from "../state/schema/proposals.ts";
import { sameAccount, unchanged } from "./states.ts";
import type { Proposal } from "./store.ts";

/** For each connection. A sync reads its stream's rows for every slice, so they must fit in its memory. */
export const MAX_OVERRIDES = 100_000;
/** A bound value can be 2 MB. */
const ROWS_A_STATEMENT = 2_000;

/** What becomes of the record that has one match value. */
export interface TouchedMatch {
  record: TouchedRecord;
  matchOn: string | null;
  match: string;
  kind: Edit["kind"];
}

/** A record under each value that identifies it. A value that it loses counts as deleted. */
export function matchesOf(record: TouchedRecord): TouchedMatch[] {
  const { identity, before, after } = record;
  const kind = after === null ? "deleted" : after ? "written" : "listed";
  if ("match" in identity) return [{ record, matchOn: null, match: foldMatch(identity.match), kind }];
  return identity.fields.flatMap((key) => {
    const names = [key].flat();
    const matchOn = matchName(names);
    const former = joinMatch(names.map((name) => before[name]));
    const match = joinMatch(names.map((name) => (after && Object.hasOwn(after, name) ? after : before)[name]));
    const lost: TouchedMatch[] =
      former && former !== match ? [{ record, matchOn, match: former, kind: "deleted" }] : [];
    return match ? [...lost, { record, matchOn, match, kind }] : lost;
  });
}

function editOf({ record, match, kind }: TouchedMatch, hashes: OverrideHashes): Edit {
  if (kind === "deleted") return { kind };
  const { before, after, join, leave } = record;
  const fields = Object.entries(after ?? {})
    .filter(([field]) => Object.hasOwn(before, field))
    .map(([field, value]) => [
      field,
      { replaced: hashes.present(match, field, before[field]), set: hashes.present(match, field, value) },
    ]);
  return { kind, fields: fields.length > 0 ? Object.fromEntries(fields) : undefined, join, leave };
}

/**
 * Statements to run just before the intent to send `proposal`, in the same batch. They replace what an earlier attempt
 * recorded, and do nothing if another caller has taken the proposal.
 */
export async function overrideStatements(
  services: Services,
  connection: Connection,
  proposal: Proposal,
  touched: TouchedRecord[],
) {
  // One record may take the value that another gives up, so the values that are lost come first.
  const matches = touched
    .flatMap(matchesOf)
    .sort((a, b) => Number(b.kind === "deleted") - Number(a.kind === "deleted"));
  if (matches.length === 0) return undefined;
  const { db } = services;
  const hashes = await overrideHashes(services);
  const rows = matches.map((each) => {
    const { stream, position = 0 } = each.record;
    const version = String(versionOf(connection, `destination:${stream}`));
    return [version, stream, each.matchOn, hashes.match(each.match), position, editOf(each, hashes)];
  });
  const current = sql`exists (select 1 from ${proposals} where ${and(unchanged(proposal), sameAccount(connection))})`;
  const insert = (part: unknown[]) =>
    db.insert(overrides).select(
      sql`select null, ${connection.id}, value ->> 0, value ->> 1, value ->> 2, value ->> 3, ${proposal.position},
        value ->> 4, value -> 5 from json_each(${JSON.stringify(part)}) where ${current}`,
    );
  return [
    db.delete(overrides).where(and(madeBy(proposal), current)),
    ...chunks(rows, ROWS_A_STATEMENT).map(insert),
  ] as const;
}

function madeBy({ connectionId, position }: Proposal): SQL | undefined {
  return and(eq(overrides.connectionId, connectionId), eq(overrides.proposal, position));
}

/** A statement that removes what was recorded for the items that the provider did not take. */
export function dropOverrides({ db }: Services, proposal: Proposal, failedPositions: number[]) {
  return db.delete(overrides).where(and(madeBy(proposal), inList(overrides.item, failedPositions)));
}

/** What the proposals ahead of one in the queue have done to one of its records. */
export interface EarlierWrites {
  /** `deleted` if that was the last thing done, and `recreated` if a write followed it. */
  kind: "written" | "deleted" | "recreated";
  hasSet(field: string, value: unknown): boolean;
}

/** By the position of each of `touched` that an earlier proposal has written or deleted at `since` or later. */
export async function earlierWrites(services: Services, proposal: Proposal, touched: TouchedRecord[], since: number) {
  const hashes = await overrideHashes(services);
  const presentMatches = (record: TouchedRecord) =>
    matchesOf(Object.keys(record.before).length > 0 ? { ...record, after: undefined } : record);
  const matches = touched.flatMap(presentMatches).map((each) => ({ ...each, hash: hashes.match(each.match) }));
  const { id, hash, stream, matchOn, edit } = overrides;
  const rows = await services.db
    .select({ id, hash, stream, matchOn, edit })
    .from(overrides)
    .innerJoin(proposals, eq(proposals.position, overrides.proposal))
    .where(
      and(
        eq(overrides.connectionId, proposal.connectionId),
        inList(
          hash,
          matches.map((each) => each.hash),
        ),
        lt(proposals.position, proposal.position),
        eq(proposals.status, "applied"),
        gte(proposals.changedAt, since),
      ),
    );
  const byHash = Map.groupBy(rows, (row) => row.hash);
  const writes = matches.flatMap(({ record, match, ...own }) =>
    (byHash.get(own.hash) ?? [])
      .filter((row) => row.stream === record.stream && row.matchOn === own.matchOn && row.edit.kind !== "listed")
      .map((row) => ({ ...row.edit, id: row.id, match, position: record.position ?? 0 })),
  );
  const found = new Map<number, EarlierWrites>();
  for (const [position, edits] of Map.groupBy(writes, (write) => write.position)) {
    const hasSet = (field: string, value: unknown) =>
      edits.some(({ fields, match }) =>
        hashes.present(match, field, value).some((each) => fields?.[field]?.set?.includes(each)),
      );
    const deletes = edits.sort((a, b) => a.id - b.id).map(({ kind }) => kind === "deleted");
    found.set(position, {
      kind: deletes.at(-1) ? "deleted" : deletes.includes(true) ? "recreated" : "written",
      hasSet,
    });
  }
  return found;
}

/** An erased person needs no override, since no sync delivers them. */
export async function eraseFromOverrides(services: Services, match: string, fields: IdField[] = []): Promise<void> {
  const hash = (await overrideHashes(services)).match(match);
  const scopes = fields.map(({ connection, stream, field }) =>
    and(eq(overrides.connectionId, connection.id), eq(overrides.stream, stream), eq(overrides.matchOn, field)),
  );
  await services.db.delete(overrides).where(and(eq(overrides.hash, hash), or(...scopes)));
}

/**
 * Keeps a connection within its bound. Rows that no longer count go first, and then whole records, starting with those
 * touched longest ago. Records that were deleted or taken off a list go last.
 */
export async function trimOverrides({ db }: Services, { id }: Connection, limit = MAX_OVERRIDES): Promise<void> {
  const own = eq(overrides.connectionId, id);
  if ((await db.$count(overrides, own)) <= limit) return;
  await db.run(sql`delete from ${overrides} where id in (
    select id from ${overrides} where ${own}
    window record as (partition by version, stream, hash)
    order by ${inForce} desc, max(edit ->> 'kind' = 'deleted' or edit ->> 'leave' is not null) over record desc,
      max(id) over record desc, id desc
    limit -1 offset ${limit})`);
}
