// The three tables from which the activity is read, each newest first and a chunk at a time.
import { and, type Column, eq, isNull, or, type SQL, sql } from "drizzle-orm";
import type { Context } from "../context.ts";
import { statusOf } from "../engine/plan/status.ts";
import { presentPlan, presentRun } from "../engine/status/present.ts";
import { latestOutcome, viewOf } from "../proposals/reading.ts";
import { standingOf } from "../proposals/standing.ts";
import { eventValue } from "../proposals/states.ts";
import { onConnections, selectProposals, visibleTo } from "../proposals/store.ts";
import { presentActor } from "../security/caller.ts";
import { listCursors } from "../state/history.ts";
import { planColumns, successorIf } from "../state/plans.ts";
import { proposals } from "../state/schema/proposals.ts";
import { plans, runs } from "../state/schema/syncs.ts";
import type { Sync } from "../state/syncs.ts";
import { planOutcomes, proposalOutcomes, runOutcome, WRITES } from "./outcomes.ts";
import type { EntryView, Outcome } from "./views.ts";
import { type Position, proposalWindow, syncWindow, type Window } from "./windows.ts";

const CHUNK_ROWS = 200;

export interface Candidate {
  position: Position;
  outcome: Outcome;
  /** Only the entries of the page are presented, since that opens a proposal's sealed summary. */
  present(): EntryView | Promise<EntryView>;
}

export interface Chunk {
  candidates: Candidate[];
  /** Where the next chunk starts. Undefined at the end of the table. */
  next: Position | undefined;
}

export type Source = (from: Position) => Promise<Chunk>;

export const noSource: Source = async () => ({ candidates: [], next: undefined });

function chunkOf(found: Candidate[], window: Window): Chunk {
  return { candidates: found.slice(0, CHUNK_ROWS), next: found[CHUNK_ROWS]?.position ?? window.next };
}

/** One of the actors has this name as the pages show it, or an address that has it before the @. */
function involves(person: string | undefined, ...actors: (Column | SQL)[]): SQL | undefined {
  if (!person) return undefined;
  const nameOf = (actor: Column | SQL) =>
    sql`iif(${actor} ->> '$.kind' = 'schedule', 'the schedule', ${actor} ->> '$.name')`;
  return or(...actors.map((actor) => sql`instr(lower(${nameOf(actor)}) || '@', lower(${person}) || '@') = 1`));
}

export function proposalSource(context: Context, connection?: string, person?: string): Source {
  const { services, caller } = context;
  const endedBy = sql`iif(${proposals.status} in ('withdrawn', 'applied', 'failed'), ${eventValue("actor")}, null)`;
  const wanted = and(
    visibleTo(caller),
    connection ? onConnections([connection]) : undefined,
    involves(person, proposals.createdBy, eventValue("actor", "decidedStep"), endedBy),
  );
  return async (from) => {
    const window = await proposalWindow(services, from);
    const rows = await selectProposals(services)
      .where(and(window.where, wanted))
      .orderBy(...window.order)
      .limit(CHUNK_ROWS + 1);
    const found = rows.map((row): Candidate => {
      const outcome = proposalOutcomes[standingOf({ ...row, ...latestOutcome(row, services.now()) })];
      const ender = (row.status === "withdrawn" || row.latest?.code === "settled") && row.latest?.actor;
      return {
        position: { at: row.createdAt, key: row.position },
        outcome,
        present: async () => ({
          kind: "proposal",
          outcome,
          proposal: await viewOf(context, row),
          endedBy: ender ? presentActor(ender) : undefined,
        }),
      };
    });
    return chunkOf(found, window);
  };
}

export function planSource({ services, origin }: Context, syncs: Sync[], person?: string): Source {
  const byId = new Map(syncs.map((sync) => [sync.id, sync]));
  const now = services.now();
  // Looking for a successor reads the newer plans. These two kinds of plan are at most a week old.
  const successor = successorIf(
    sql`${plans.runId} is null and (${plans.decision} is null or ${plans.expiresAt} > ${now})`,
  );
  const wanted = involves(person, plans.createdBy, sql`(${plans.decision} -> '$.by')`, runs.startedBy);
  return async (from) => {
    const window = await syncWindow(services, "plans", [...byId.keys()], from);
    const [rows, cursors] = await Promise.all([
      services.db
        .select({ ...planColumns, successor, key: sql<number>`plans.rowid`, run: runs })
        .from(plans)
        .leftJoin(runs, eq(runs.id, plans.runId))
        .where(and(window.where, wanted))
        .orderBy(...window.order)
        .limit(CHUNK_ROWS + 1),
      listCursors(services, syncs),
    ]);
    const cursorsOf = Map.groupBy(cursors, ({ syncId }) => syncId);
    const found = rows.map(({ key, run, ...plan }): Candidate => {
      const state = { plan, sync: byId.get(plan.syncId) as Sync, cursors: cursorsOf.get(plan.syncId) ?? [] };
      const outcome = run ? runOutcome(run) : planOutcomes[statusOf(state, now)];
      return {
        position: { at: plan.createdAt, key },
        outcome,
        present: () => ({
          kind: "plan",
          outcome,
          plan: presentPlan(state, origin, now),
          run: run ? presentRun(run, state.sync.name, origin) : undefined,
        }),
      };
    });
    return chunkOf(found, window);
  };
}

/** The runs that changed a record or failed. An apply is left to its plan. */
export function runSource({ services, origin }: Context, syncs: Sync[], person?: string): Source {
  const names = new Map(syncs.map(({ id, name }) => [id, name]));
  const wrote = WRITES.map((op) => sql`${runs.counts} ->> ${op} > 0`);
  const wanted = and(isNull(runs.planId), or(eq(runs.status, "failed"), ...wrote), involves(person, runs.startedBy));
  return async (from) => {
    const window = await syncWindow(services, "runs", [...names.keys()], from);
    const rows = await services.db
      .select()
      .from(runs)
      .where(and(window.where, wanted))
      .orderBy(...window.order)
      .limit(CHUNK_ROWS + 1);
    const found = rows.map((run): Candidate => {
      const outcome = runOutcome(run);
      return {
        position: { at: run.startedAt, key: run.id },
        outcome,
        present: () => ({ kind: "run", outcome, run: presentRun(run, names.get(run.syncId) as string, origin) }),
      };
    });
    return chunkOf(found, window);
  };
}
