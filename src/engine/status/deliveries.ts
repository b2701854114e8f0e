// Answers another sync, which is about to delete, rename or unlist some records, whether this one still delivers them.
import { OperationError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { byScope, type Cursor } from "../../state/cursors.ts";
import { type DiffContext, loadSnapshot, withDiffContext } from "../diff/context.ts";
import { searchAhead } from "../diff/in-source.ts";
import type { Deliveries } from "../diff/other-syncs.ts";
import { mapRecords } from "../diff/record.ts";
import { Ledger } from "../ledger/ledger.ts";
import { IN_SOURCE, type Row } from "../ledger/row.ts";
import type { Store } from "../object/store.ts";
import { lookUp } from "../source/reader.ts";

/** It goes by the source, since a record can have entered or left that since the last run. */
export async function deliveries(
  services: Services,
  store: Store,
  syncId: string,
  matches: string[],
  matchOn: string,
): Promise<Deliveries> {
  const snapshot = await loadSnapshot(services, syncId);
  const { live, syncedAt } = snapshot.sync;
  // Its ledger knows nothing of another match field, so the source is then searched from its start.
  const revision = live && (live.matchOn === matchOn ? live : { ...live, matchOn, matchFields: undefined });
  const ask = (context: DiffContext) => askSource(context, revision === live ? snapshot.cursors : [], matches);
  const fromSource =
    revision &&
    (await withDiffContext(services, store, snapshot, revision, ask).catch((error) => {
      if (!(error instanceof OperationError)) throw error;
    }));
  if (fromSource) return { matches: matches.filter((match) => fromSource.has(match)) };
  const rows = claimsIn(new Ledger(store), matches);
  const claimed = new Set(rows.flatMap(({ match, destinationKeys }) => [match, ...destinationKeys]));
  // A sync that is not live may never run again, so nothing waits for what it has yet to read.
  return { matches: matches.filter((match) => claimed.has(match)), asOf: live ? (syncedAt ?? 0) : undefined };
}

/** Another sync is about to delete these records. A row that stands for one is written whole again if it is still selected. */
export function expectDeletes(store: Store, matches: string[]): void {
  const ledger = new Ledger(store);
  const ids = [...ledger.holders(matches).values()].flat().map(({ id }) => id);
  if (ids.length === 0) return;
  store.change(() => {
    ledger.apply("requeue", ids);
    ledger.changeMembership("displace", ids);
  });
}

function claimsIn(ledger: Ledger | undefined, matches: string[]): Row[] {
  return [...(ledger?.holders(matches).values() ?? [])].flat().filter(({ state }) => IN_SOURCE.includes(state));
}

/** Undefined if the source is too large to tell. */
async function askSource(context: DiffContext, cursors: Cursor[], matches: string[]): Promise<Set<string> | undefined> {
  const { pipeline, ledger } = context;
  const { source, selections } = pipeline;
  const ahead = await searchAhead(context, byScope(cursors))(matches);
  if (!ahead || ahead.isWhole) return ahead?.found;
  const { found } = ahead;

  // What lies before the cursor is in the ledger, though it may have left the source since.
  const claims = claimsIn(ledger, matches);
  const undecided = new Set(source.lookup ? [] : claims.map(({ id }) => id));
  const keys = source.lookup ? claims.map(({ id }) => id) : [];
  for await (const records of lookUp(pipeline, keys, [...selections.values()], { undecided }))
    for (const { address } of mapRecords(context, records, true)) found.add(address);
  for (const { id, match } of claims) if (undecided.has(id) && match) found.add(match);
  return found;
}
