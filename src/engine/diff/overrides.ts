// What approved proposals have done to destination records. A sync does not undo it.
import { sql } from "drizzle-orm";
import { chunks } from "../../connectors/shared/chunks.ts";
import type { DataRecord } from "../../records/values.ts";
import type { Services } from "../../services.ts";
import type { Connection } from "../../state/connections.ts";
import { inForceOn, overriddenAfter, overrideHashes, revised } from "../../state/overrides.ts";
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

export type LoadedOverrides = Overrides & {
  /**
   * Forgets the replaced values of each field for which `undoes` has been false. The source has moved on there, so a
   * return to the old value is a change like any other. Only a run calls this, since a plan changes nothing.
   */
  retire(): Promise<void>;
  /** Stores for a person's new match value what proposals did under the former, before their `values` are written there. */
  follow(moves: { from: string; to: string; values: DataRecord }[]): Promise<void>;
};

const ROWS_A_STATEMENT = 5_000;

/** Undefined while there are none. `stream` is the one that holds the records, also where a sync writes only lists. */
export async function loadOverrides(
  services: Services,
  connections: Connection[],
  stream: string,
  matchOn: string,
): Promise<LoadedOverrides | undefined> {
  const rows = await services.db
    .select({ id: overrides.id, hash: overrides.hash, edit: overrides.edit })
    .from(overrides)
    .where(inForceOn(connections, stream, matchOn))
    .orderBy(overrides.id);
  if (rows.length === 0) return undefined;
  const hashes = await overrideHashes(services);
  const states = new Map<number, State>();
  for (const { hash, edit } of rows) states.set(hash, after(states.get(hash) ?? UNTOUCHED, edit));
  const movedOn = new Map<number, Set<string>>();

  const find: Overrides = (match) => {
    const hash = hashes.match(match);
    const state = states.get(hash);
    if (!state) return undefined;
    const { replaced, ...override } = state;
    function undoes(field: string, value: unknown): boolean {
      const former = replaced.get(field);
      if (!former?.length) return false;
      if (hashes.mapped(match, field, value).some((each) => former.includes(each))) return true;
      movedOn.set(hash, (movedOn.get(hash) ?? new Set<string>()).add(field));
      return false;
    }
    return { ...override, undoes };
  };

  async function retire(): Promise<void> {
    const patches = rows.flatMap(({ id, hash, edit }) => {
      const fields = edit.fields && movedOn.get(hash);
      return fields ? [[id, hash, { fields: Object.fromEntries([...fields].map((field) => [field, null])) }]] : [];
    });
    for (const part of chunks(patches, ROWS_A_STATEMENT)) {
      await services.db.run(sql`update ${overrides} set edit = json_patch(edit, patch.value -> 2)
        from json_each(${JSON.stringify(part)}) as patch
        where ${overrides.id} = patch.value ->> 0 and ${overrides.hash} = patch.value ->> 1`);
    }
    movedOn.clear();
  }

  const follow: LoadedOverrides["follow"] = async (moves) => {
    for (const { from, to, values } of moves) {
      const [former, hash] = [hashes.match(from), hashes.match(to)];
      const [state, override] = [states.get(former), find(from)];
      if (!state || !override) continue;
      // A value's hash depends on the match value, so it is made anew from the value that the source still has.
      const kept = Object.keys(values).filter((field) => override.undoes(field, values[field]));
      const fields = kept.map((field) => [field, { replaced: hashes.mapped(to, field, values[field]), set: [] }]);
      const kind = state.written ? "written" : "listed";
      const edit: Edit = { kind, fields: Object.fromEntries(fields), join: state.joined, leave: state.left };
      const id = rows.findLast((row) => row.hash === former)?.id as number;
      const [copy] = await services.db.all<{ id: number }>(sql`insert into ${overrides}
        select null, connection_id, version, stream, match_on, ${hash}, proposal, item, ${JSON.stringify(edit)}
        from ${overrides} where id = ${id} returning id`);
      if (copy) rows.push({ id: copy.id, hash, edit });
      states.set(hash, after(states.get(hash) ?? UNTOUCHED, edit));
    }
  };
  return Object.assign(find, { retire, follow });
}

/** `replaced` has, for each field, the hashes of the values that proposals replaced. */
type State = Omit<Override, "undoes"> & { replaced: ReadonlyMap<string, number[]> };

const UNTOUCHED: State = { deleted: false, written: false, left: [], joined: [], replaced: new Map() };

/** A later proposal supersedes what an earlier one said of the same thing. */
function after(state: State, { kind, fields, join = [], leave = [] }: Edit): State {
  if (kind === "deleted") return { ...UNTOUCHED, deleted: true, left: state.left };
  const replaced = Object.entries(fields ?? {}).map(
    ([field, edit]) => [field, revised(state.replaced.get(field) ?? [], edit.replaced, edit.set)] as const,
  );
  const { deleted, left } = overriddenAfter(state, { kind, join, leave });
  return {
    deleted,
    written: !deleted && (state.written || kind === "written" || join.length > 0),
    left,
    joined: revised(state.joined, join, leave),
    replaced: fields ? new Map([...state.replaced, ...replaced]) : state.replaced,
  };
}
