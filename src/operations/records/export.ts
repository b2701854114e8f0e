import { z } from "zod";
import { findPerson, notSearchedIn, notSearchedView, searchEach } from "../../connections/find-person.ts";
import type { Context } from "../../context.ts";
import { callSyncObject } from "../../engine/object/client.ts";
import { firstBeyond, sizeOf } from "../../records/bounded.ts";
import { requirePerson } from "../../records/person.ts";
import type { Caller } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { listConnections } from "../../state/connections.ts";
import { listSyncs } from "../../state/syncs.ts";
import { syncIdsWithUndoSets } from "../../state/undo-sets.ts";
import { iso } from "../../time.ts";
import { defineOperation, readsProvider } from "../operation.ts";
import { personMatch } from "./inputs.ts";

const MAX_CHARACTERS = 4_000_000;

export const foundView = z.object({
  match: z.string(),
  searchedAt: z.string(),
  /** `count` is how many were found, of which `records` can be the first. A field with no value is left out. */
  found: z.array(
    z.object({
      connection: z.string(),
      stream: z.string(),
      count: z.number(),
      records: z.array(z.record(z.string(), z.unknown())),
    }),
  ),
  /** The connections that were searched wholly, and do not have the person. */
  nothingAt: z.array(z.string()),
  notSearched: z.array(notSearchedView),
  /** The syncs for which Countersign itself keeps old values that name the person. */
  keptForUndo: z.array(z.object({ sync: z.string(), until: z.string() })).optional(),
});
export type FoundView = z.infer<typeof foundView>;

export const recordsExport = defineOperation({
  id: "records.export",
  title: "Export a person's records",
  description: "All of one person's records in every connection, up to 4 MB, to answer a request for access.",
  needs: "read",
  mcp: false,
  hints: readsProvider,
  input: z.strictObject({ match: personMatch }),
  output: foundView,
  handler: ({ match }, context) => findEverywhere(context, match),
});

export async function findEverywhere({ services, caller }: Context, match: string): Promise<FoundView> {
  const person = requirePerson(match);
  let room = MAX_CHARACTERS;
  const results = await searchEach(services, await listConnections(services, caller), async (provider) => {
    const { found, notSearched } = await findPerson(provider, person);
    const streams = [...found].map(([stream, all]) => {
      const filled = all.map((record) => Object.fromEntries(Object.entries(record).filter(([, each]) => each != null)));
      const firstOver = firstBeyond(filled, room);
      const records = firstOver < 0 ? filled : filled.slice(0, firstOver);
      room -= sizeOf(records);
      return { connection: provider.name, stream, count: all.length, records };
    });
    return { found: new Map(), notSearched, streams };
  });
  const empty = results.filter(({ streams, notSearched }) => streams?.length === 0 && notSearched.length === 0);
  const keptForUndo = await findKept(services, caller, person.value);
  return {
    match: person.value,
    searchedAt: iso(services.now()),
    found: results.flatMap(({ streams = [] }) => streams),
    nothingAt: empty.map(({ connection }) => connection.name),
    notSearched: notSearchedIn(results),
    ...(keptForUndo.length > 0 && { keptForUndo }),
  };
}

async function findKept(services: Services, caller: Caller, match: string) {
  const [syncs, ids] = await Promise.all([listSyncs(services, caller), syncIdsWithUndoSets(services)]);
  const kept = [];
  for (const { id, name } of syncs.filter(({ id }) => ids.includes(id))) {
    const until = await callSyncObject(services, id, (object) => object.keptUntil(match));
    if (until !== undefined) kept.push({ sync: name, until: iso(until) });
  }
  return kept;
}
