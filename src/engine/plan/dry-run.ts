import { OperationError, suggest } from "../../errors.ts";
import type { Actor } from "../../security/caller.ts";
import type { Services } from "../../services.ts";
import { noCounts } from "../../state/counts.ts";
import type { Plan, StoredPlan } from "../../state/plans.ts";
import { type PlanWindow, plans, type Revision } from "../../state/schema/syncs.ts";
import { newestRevision } from "../../state/syncs.ts";
import { HOUR_MS } from "../../time.ts";
import { settingsOf } from "../definition/settings.ts";
import { diff, type Entry, lastOfEachKey, mapRecords } from "../diff/diff.ts";
import { findSome } from "../diff/existing.ts";
import { loadSnapshot, type Reading, type Snapshot, withReading } from "../diff/snapshot.ts";
import { Ledger, State } from "../ledger/ledger.ts";
import type { Store } from "../object/store.ts";
import { sourceSize } from "../run/phases/sweep.ts";
import { readPages } from "../source/reader.ts";
import type { ChangeView } from "../status/views.ts";
import { changeView, matchesOf } from "./changes.ts";
import { absentRows, classify } from "./classify.ts";
import { deleteSubject, PlanEntries } from "./entries.ts";
import { draftHeldPlan } from "./held.ts";
import { planDigest } from "./status.ts";

/** A window's bounds beside its count: what one call can wait for, and what fits in memory beside a run. */
const WINDOW = { ms: 15_000, requests: 500, bytes: 8 * 2 ** 20 };
const LOOKUP_REQUESTS = 120;
const SAMPLE = 3;
const DEFAULT_LIMIT = 10_000;

export interface DryRunRequest {
  by: Actor;
  limit?: number;
  scope?: string;
  /** Plans the held deletes instead. */
  deletes?: boolean;
}

export interface DryRun {
  plan: Plan;
  cursors: Snapshot["cursors"];
  sample: ChangeView[];
}

/** Plans the next window. Its one write is the plan's row. */
export async function dryRun(
  services: Services,
  store: Store,
  syncId: string,
  request: DryRunRequest,
): Promise<DryRun> {
  const snapshot = await loadSnapshot(services, syncId);
  const revision = newestRevision(snapshot.sync);
  const { plan, sample } = request.deletes
    ? { plan: planHeld(services, store, snapshot, request.by), sample: [] }
    : await withReading(services, store, snapshot, revision, (reading) =>
        planWindow(services, reading, snapshot, revision, request),
      );
  await services.db.insert(plans).values(plan);
  const { entries: _, ...withoutEntries } = plan;
  return { plan: withoutEntries, cursors: snapshot.cursors, sample };
}

function planHeld(services: Services, store: Store, { sync }: Snapshot, by: Actor): StoredPlan {
  const ledger = new Ledger(store);
  if (!sync.live || ledger.count(State.held) === 0)
    throw new OperationError("conflict", "This sync holds no deletes.", "Leave out deletes.");
  const setting = { syncId: sync.id, revisionId: sync.live.id, settings: settingsOf(sync.live.definition), by };
  return draftHeldPlan(services, ledger, store.read(), setting);
}

async function planWindow(
  services: Services,
  reading: Reading,
  snapshot: Snapshot,
  revision: Revision,
  request: DryRunRequest,
) {
  const { pipeline } = reading;
  const isDraft = revision === snapshot.sync.draft;
  const { windows, entries, more } = await readWindow(
    services,
    reading,
    isDraft ? [] : snapshot.cursors,
    revision,
    request,
  );
  const wholeSource =
    !more &&
    Object.entries(revision.starts).every(([scope, start]) =>
      windows.some((each) => each.scope === scope && each.from === start),
    );
  const absent = wholeSource && pipeline.settings.mode === "mirror" ? await absentRows(reading, entries) : [];

  const sends = entries.filter(({ step }) => step === "send");
  const asked = [
    ...absent.flatMap(({ placed }) => placed),
    ...sends.flatMap((entry) => matchesOf({ op: "insert", entry })),
  ];
  const found = await findSome(pipeline, asked, LOOKUP_REQUESTS);
  const { changes, ...findings } = classify(reading, entries, absent, found);

  const digests = new PlanEntries(reading.state);
  const counts = noCounts();
  for (const change of changes) {
    digests.add("row" in change ? deleteSubject(change.row) : change.entry, change.op);
    counts[change.op]++;
  }
  const size = !isDraft ? undefined : wholeSource ? entries.length : await sourceSize(reading);
  const bound = {
    id: services.newId("pln"),
    revisionId: revision.id,
    windows,
    facts: {
      counts,
      records: entries.length,
      scope: request.scope,
      limit: request.limit,
      ...findings,
      more,
      sourceSize: size,
    },
  };
  const packed = digests.pack();
  const plan: StoredPlan = {
    ...bound,
    syncId: snapshot.sync.id,
    kind: isDraft ? "draft" : "window",
    digest: planDigest(digests, bound, packed),
    createdBy: request.by,
    createdAt: services.now(),
    expiresAt: services.now() + pipeline.settings.planHours * HOUR_MS,
    decision: null,
    runId: null,
    reason: null,
    refusal: null,
    entries: packed,
  };
  // One of each kind says more than the first three.
  const kinds = [...Map.groupBy(changes, ({ op }) => op)]
    .filter(([op]) => op !== "unchanged")
    .map(([, group]) => group);
  const sample = [0, 1].flatMap((rank) => kinds.flatMap((group) => group[rank] ?? [])).slice(0, SAMPLE);
  return { plan, sample: sample.map((change) => changeView(pipeline, change, found)) };
}

/** Reads scope after scope until a bound is met. A record that two scopes select counts once. */
async function readWindow(
  services: Services,
  reading: Reading,
  cursors: Snapshot["cursors"],
  revision: Revision,
  request: DryRunRequest,
) {
  const { pipeline } = reading;
  const scopes = [...pipeline.selections].filter(([scope]) => (request.scope ?? scope) === scope);
  if (scopes.length === 0) {
    const next = suggest(request.scope ?? "", [...pipeline.selections.keys()]);
    throw new OperationError("invalid_input", `scope: the sync has no scope "${request.scope}".`, next);
  }
  const deadline = services.now() + WINDOW.ms;
  const read: Entry[][] = [];
  const windows: PlanWindow[] = [];
  let [left, bytes, done] = [request.limit ?? DEFAULT_LIMIT, 0, true];
  for (const [scope, selection] of scopes) {
    const cursor = cursors.find((each) => each.scope === scope);
    const from = cursor?.value ?? (revision.starts[scope] as string);
    const window = { scope, version: cursor?.version ?? null, from, to: from, records: 0 };
    windows.push(window);
    done = false;
    for await (const page of readPages(pipeline, selection, from, Math.max(0, left))) {
      const entries = mapRecords(reading, page.records);
      diff(reading, entries);
      read.push(entries);
      for (const { json } of entries) bytes += json.length;
      Object.assign(window, { to: page.cursor, records: window.records + page.records.length });
      done = page.done;
      if (bytes >= WINDOW.bytes || services.now() >= deadline || pipeline.from.requests() >= WINDOW.requests) break;
    }
    left -= window.records;
    if (!done) break;
  }
  return { windows, entries: lastOfEachKey(read.flat()), more: !done };
}
