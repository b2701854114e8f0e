// Merges proposals, plans and runs into pages, newest first.
import { z } from "zod";
import type { Context } from "../context.ts";
import { requireConnection } from "../state/connections.ts";
import { listSyncs, requireSync, usesConnection } from "../state/syncs.ts";
import { iso } from "../time.ts";
import { type Candidate, type Chunk, noSource, planSource, proposalSource, runSource } from "./sources.ts";
import type { ActivityView, Outcome } from "./views.ts";
import type { Position } from "./windows.ts";

export const PAGE_SIZE = 30;
/** How many chunks one call reads after the first of each source. */
const MORE_CHUNKS = 8;

const NEWEST: Position = { at: Number.MAX_SAFE_INTEGER, key: Number.MAX_SAFE_INTEGER };

/** For each source, the position of its next row, or "end". New entries therefore shift no page. */
export const activityCursor = z
  .string()
  .regex(/^((\d{1,15}-\d{1,15}|end)\.){2}(\d{1,15}-\w{1,50}|end)$/, "give the nextCursor of an earlier answer");

const writePosition = (position: Position | undefined) => (position ? `${position.at}-${position.key}` : "end");

function readPosition(text: string | undefined): Position | undefined {
  if (text === undefined) return NEWEST;
  const [at, key] = text.split("-");
  return key === undefined ? undefined : { at: Number(at), key: /^\d+$/.test(key) ? Number(key) : key };
}

export interface ActivityFilter {
  connection?: string;
  sync?: string;
  person?: string;
  outcome?: Outcome;
}

async function sourcesOf(context: Context, { connection, sync, person }: ActivityFilter) {
  const { services, caller } = context;
  if (connection) await requireConnection(services, caller, connection);
  const named = sync ? [await requireSync(services, caller, sync)] : await listSyncs(services, caller);
  const syncs = named.filter((each) => !connection || usesConnection(each, connection));
  return [
    sync ? noSource : proposalSource(context, connection, person),
    ...[planSource, runSource].map((source) => (syncs.length > 0 ? source(context, syncs, person) : noSource)),
  ];
}

const headOf = ({ candidates, next }: Chunk) => candidates[0]?.position ?? next;

export async function listActivity(context: Context, filter: ActivityFilter, cursor?: string): Promise<ActivityView> {
  const positions = cursor?.split(".") ?? [];
  const readers = await Promise.all(
    (await sourcesOf(context, filter)).map(async (read, index) => {
      const from = readPosition(positions[index]);
      return { read, chunk: from ? await read(from) : { candidates: [], next: undefined } };
    }),
  );
  const page: Candidate[] = [];
  const answer = async (rest: Omit<ActivityView, "entries">) => ({
    entries: await Promise.all(page.map((each) => each.present())),
    ...rest,
  });
  const nextCursor = () => readers.map(({ chunk }) => writePosition(headOf(chunk))).join(".");

  for (let reads = 0; ; ) {
    const [newest] = readers.toSorted((a, b) => (headOf(b.chunk)?.at ?? -1) - (headOf(a.chunk)?.at ?? -1));
    const head = newest && headOf(newest.chunk);
    if (!newest || !head) return answer({});
    const [candidate] = newest.chunk.candidates;
    const isWanted = candidate && (!filter.outcome || candidate.outcome === filter.outcome);
    if (page.length === PAGE_SIZE && (isWanted || !candidate)) return answer({ nextCursor: nextCursor() });
    if (candidate) {
      newest.chunk.candidates.shift();
      if (isWanted) page.push(candidate);
    } else if (reads++ < MORE_CHUNKS) newest.chunk = await newest.read(head);
    else return answer({ nextCursor: nextCursor(), searchedTo: iso(head.at) });
  }
}
