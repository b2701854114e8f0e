// Several syncs can write the same destination records. None deletes, renames or unlists what another still delivers.
import type { Destination } from "../../connectors/contract/destination.ts";
import { memoise } from "../../connectors/shared/memoise.ts";
import type { Answer } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { type Connection, connectionsToAccount } from "../../state/connections.ts";
import { resolvedDefinition } from "../../state/resolution.ts";
import { syncs } from "../../state/schema/syncs.ts";
import type { Sync } from "../../state/syncs.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import { callObject } from "../object/stub.ts";

/** Those of some match values that a sync delivers. `asOf` is set if it could not read all that changed since then. */
export interface Deliveries {
  matches: string[];
  asOf?: number;
}

export interface Elsewhere {
  /** For each match value that another sync delivers, the lists that those syncs keep it on. */
  lists: Map<string, string[]>;
  /** A record that entered another sync's source after this time may be missing. */
  asOf: number;
}

export interface OtherSyncs {
  deliveries(matches: string[]): Promise<Elsewhere>;
  /** Tells them that these records may be deleted now. One that has yet to notice their absence must create them again. */
  announceDeletes(matches: string[]): Promise<void>;
}

interface Stub {
  deliveries(matches: string[], matchOn: string): Promise<Answer<Deliveries>>;
  expectDeletes(matches: string[]): Promise<Answer<void>>;
}

/** Finds the other syncs at the first question, and then asks each one's object. */
export function otherSyncs(services: Services, self: Sync, connections: Connection[], pipeline: Pipeline): OtherSyncs {
  const siblings = memoise(() => findSiblings(services, self, connections, pipeline));
  const { matchOn } = pipeline.revision;
  return {
    async deliveries(matches) {
      const elsewhere: Elsewhere = { lists: new Map(), asOf: Infinity };
      const asked = [...new Set(matches)];
      for (const { id, lists } of asked.length === 0 ? [] : await siblings()) {
        const answer = await callObject(services, id, (object: Stub) => object.deliveries(asked, matchOn));
        for (const match of answer.matches)
          elsewhere.lists.set(match, [...(elsewhere.lists.get(match) ?? []), ...lists]);
        elsewhere.asOf = Math.min(elsewhere.asOf, answer.asOf ?? Infinity);
      }
      return elsewhere;
    },
    async announceDeletes(matches) {
      for (const sibling of matches.length === 0 ? [] : await siblings())
        if (sibling.matchOn === matchOn)
          await callObject(services, sibling.id, (object: Stub) => object.expectDeletes(matches));
    },
  };
}

/** The name of the stream whose records a destination writes. */
export const recordsOf = (stream: string, { sharesRecordsWith }: Destination) => sharesRecordsWith ?? stream;

/** The live syncs that write the same records of the same account, and match on or map the same field. */
async function findSiblings({ db }: Services, self: Sync, connections: Connection[], pipeline: Pipeline) {
  const { revision, destination, to } = pipeline;
  const names = connectionsToAccount(connections, to.name).map(({ name }) => name);
  const all = await db.select().from(syncs);
  const siblings: { id: string; matchOn: string; lists: string[] }[] = [];
  for (const { id, live, draft, lastRunId } of all) {
    // A sync that a change to a connection has stopped is expected back.
    const running = live ?? (lastRunId === null ? null : draft);
    if (id === self.id || !running || running.definition.once) continue;
    const definition = resolvedDefinition(running);
    if (running.matchOn !== revision.matchOn && !Object.hasOwn(definition.mapping, revision.matchOn)) continue;
    const { connection, stream, options = {} } = definition.destination;
    const theirs = names.includes(connection) ? (await to.streams())[stream]?.destination : undefined;
    if (!theirs || recordsOf(stream, theirs) !== recordsOf(revision.definition.destination.stream, destination))
      continue;
    siblings.push({ id, matchOn: running.matchOn, lists: listsUnder(theirs, options) });
  }
  return siblings;
}

/** The lists that a definition with these options puts its records on. */
export function listsUnder({ lists, options }: Destination, given: unknown): string[] {
  const parsed = options?.safeParse(given);
  return lists && parsed?.success !== false ? lists.of(parsed?.data) : [];
}
