// The other live syncs that write the same fields, or send the same events, in the same account.
import { isDeepStrictEqual } from "node:util";
import type { Notice } from "../../connectors/contract/destination.ts";
import { type Caller, sees } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { type Connection, connectionsToAccount } from "../../state/connections.ts";
import { connectionsOf, type Definition } from "../../state/definition.ts";
import { resolvedDefinition } from "../../state/resolution.ts";
import { type Overlap, type Revision, syncs } from "../../state/schema/syncs.ts";
import { listed } from "../../wording.ts";
import { dependsOnDestination, parseEntry } from "../mapping/entry.ts";
import type { Pipeline } from "./pipeline.ts";
import { settingsOf } from "./settings.ts";

const MOST_SYNCS = 5;
const MOST_NAMES = 8;

type Writer = Pick<Revision, "definition" | "matchOn" | "matchFields">;

export async function findOverlaps(
  { db }: Services,
  connections: Connection[],
  pipeline: Pipeline,
): Promise<Overlap[]> {
  const own = pipeline.revision.definition;
  const account = connectionsToAccount(connections, own.destination.connection).map(({ name }) => name);
  const all = await db.select({ sync: syncs.name, live: syncs.live }).from(syncs).orderBy(syncs.name);
  const overlaps = all.flatMap(({ sync, live }) => {
    if (!live || sync === own.name || live.definition.once) return [];
    const definition = resolvedDefinition(live);
    const { connection, stream } = definition.destination;
    if (!account.includes(connection) || stream !== own.destination.stream) return [];
    const shared = (pipeline.destination.keyless ? sharedEvents : sharedFields)(pipeline, { ...live, definition });
    return shared ? { sync, connections: connectionsOf(definition), ...shared } : [];
  });
  return overlaps.slice(0, MOST_SYNCS);
}

type Shared = Pick<Overlap, "kind" | "names"> | undefined;

/** Opt-outs only ever add up, and two equal constants agree, so neither can undo the other sync's write. */
function sharedFields({ revision, optOutFields }: Pipeline, other: Writer): Shared {
  const theirs = overwrittenBy(other);
  const names = [...overwrittenBy(revision)].flatMap(([name, { value }]) => {
    const agree = value !== undefined && isDeepStrictEqual(value, theirs.get(name)?.value);
    return theirs.has(name) && !agree && !optOutFields.includes(name) ? name : [];
  });
  return names.length > 0 ? { kind: "fields", names } : undefined;
}

/** The entries of a mapping that replace a value which a record already has. */
function overwrittenBy({ definition, matchOn, matchFields = [matchOn] }: Writer) {
  const mapping = settingsOf(definition).mode === "insert_only" ? {} : definition.mapping;
  const entries = Object.entries(mapping).map(([name, given]) => [name, parseEntry(given, name)] as const);
  return new Map(entries.filter(([name, entry]) => !matchFields.includes(name) && !dependsOnDestination(entry)));
}

/** Where a mapping does not spell out its events' names, two syncs can share them only by reading the same stream. */
function sharedEvents({ revision, destination }: Pipeline, other: Writer): Shared {
  const [ours, theirs] = [revision, other].map(({ definition }) => eventNames(definition, destination.eventName));
  if (ours && theirs) {
    const names = [...ours.intersection(theirs)];
    return names.length > 0 ? { kind: "events", names } : undefined;
  }
  const [one, two] = [revision.definition.source, other.definition.source];
  return one.connection === two.connection && one.stream === two.stream ? { kind: "events", names: [] } : undefined;
}

function eventNames({ mapping }: Definition, field: string | undefined): Set<string> | undefined {
  if (field === undefined || !Object.hasOwn(mapping, field)) return undefined;
  const { value, map } = parseEntry(mapping[field], field);
  const names = map ? Object.values(map) : value === undefined ? undefined : [value];
  return names && new Set(names.filter((name) => name !== null).map(String));
}

/** A sync that the caller may not see is not named. */
export function describeOverlap({ sync, connections, kind, names }: Overlap, caller: Caller): Notice {
  const who = sees(caller, ...connections) ? `The live sync “${sync}”` : "Another live sync";
  const more = names.length - MOST_NAMES;
  const what = listed([...names.slice(0, MOST_NAMES), ...(more > 0 ? [`${more} more`] : [])]);
  if (kind === "fields")
    return {
      summary: `${who} also writes ${what}.`,
      detail:
        "Where both have the same record, whichever changed last overwrites the other. Give each field to one sync.",
    };
  return {
    summary: names.length > 0 ? `${who} also sends ${what}.` : `${who} sends events there from the same source.`,
    detail: "An event that both select arrives twice, and can start an automation twice. Give each event to one sync.",
  };
}

export function overlapWarning(overlap: Overlap, caller: Caller): string {
  const { summary, detail } = describeOverlap(overlap, caller);
  return `${summary} ${detail}`;
}
