// What approved proposals have done to destination records. A sync does not undo it.
import { and, eq, isNull, or } from "drizzle-orm";
import type { Services } from "../../services.ts";
import { type Connection, versionOf } from "../../state/connections.ts";
import { inForce, overrideHashes } from "../../state/overrides.ts";
import { type Edit, overrides } from "../../state/schema/overrides.ts";

export interface Override {
  /** A proposal deleted the record, so no sync creates it again. */
  deleted: boolean;
  /** A proposal wrote to the record or put it on a list, so no sync deletes it. */
  written: boolean;
  /** The lists that a proposal took it off, and those that one put it on. */
  left: string[];
  joined: string[];
  /** Whether writing `value` to this top-level field would put back what a proposal replaced. */
  undoes(field: string, value: unknown): boolean;
}

/** By match value. */
export type Overrides = (match: string) => Override | undefined;

/** Undefined while there are none. `stream` is the one that holds the records, also where a sync writes only lists. */
export async function loadOverrides(
  services: Services,
  connection: Connection,
  stream: string,
  matchOn: string,
): Promise<Overrides | undefined> {
  const rows = await services.db
    .select({ hash: overrides.hash, edit: overrides.edit })
    .from(overrides)
    .where(
      and(
        eq(overrides.connectionId, connection.id),
        eq(overrides.stream, stream),
        eq(overrides.version, String(versionOf(connection, `destination:${stream}`))),
        or(eq(overrides.matchOn, matchOn), isNull(overrides.matchOn)),
        inForce,
      ),
    )
    .orderBy(overrides.id);
  if (rows.length === 0) return undefined;
  const hashes = await overrideHashes(services);
  const states = new Map<number, State>();
  for (const { hash, edit } of rows) states.set(hash, after(states.get(hash) ?? UNTOUCHED, edit));
  return (match) => {
    const state = states.get(hashes.match(match));
    if (!state) return undefined;
    const { deleted, written, left, joined, replaced } = state;
    const undoes = (field: string, value: unknown) =>
      replaced.length > 0 && hashes.mapped(match, field, value).some((hash) => replaced.includes(hash));
    return { deleted, written, left, joined, undoes };
  };
}

type State = Omit<Override, "undoes"> & { replaced: number[] };

const UNTOUCHED: State = { deleted: false, written: false, left: [], joined: [], replaced: [] };

/** A later proposal supersedes what an earlier one said of the same thing. */
function after(state: State, { kind, replaced = [], set = [], join = [], leave = [] }: Edit): State {
  if (kind === "deleted") return { ...UNTOUCHED, deleted: true, left: state.left };
  const revised = <T>(earlier: T[], added: T[], removed: T[]) =>
    [...new Set([...earlier, ...added])].filter((each) => !removed.includes(each));
  const deleted = state.deleted && kind !== "written";
  return {
    deleted,
    written: !deleted && (state.written || kind === "written" || join.length > 0),
    left: revised(state.left, leave, join),
    joined: revised(state.joined, join, leave),
    replaced: revised(state.replaced, replaced, set),
  };
}
