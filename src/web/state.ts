// `state.get` and `state.list` answer with any kind of state. These narrow the answer to the kind that was asked for.
import { planView, runView } from "../engine/status/views.ts";
import { OperationError } from "../errors.ts";
import { stateGet } from "../operations/state/get.ts";
import { stateList } from "../operations/state/list.ts";
import { proposalView } from "../proposals/views.ts";
import { call, type PageContext } from "./page-context.ts";

export async function readRun(c: PageContext, id: string) {
  const found = await call(c, stateGet, { id });
  if (found.kind !== "run") throw new OperationError("not_found", "There is no such run.");
  return runView.parse(found);
}

export async function listRuns(c: PageContext, sync: string, limit: number, page?: number) {
  const { items, nextPage } = await call(c, stateList, { kind: "run", sync, limit, page });
  return { runs: runView.array().parse(items), more: nextPage !== undefined };
}

export async function readPlan(c: PageContext, id: string) {
  const found = await call(c, stateGet, { id });
  if (found.kind !== "plan") throw new OperationError("not_found", "There is no such plan.");
  return planView.parse({ ...found, kind: found.planKind });
}

export async function readProposal(c: PageContext, id: string) {
  const found = await call(c, stateGet, { id });
  if (found.kind !== "proposal") throw new OperationError("not_found", "There is no such proposal.");
  return proposalView.parse(found);
}

/** Oldest first. */
export async function pendingPlans(c: PageContext) {
  const { items } = await call(c, stateList, { kind: "plan", status: "pending", limit: 200 });
  return planView.array().parse(items).reverse();
}

export const anyProposal = async (c: PageContext) =>
  (await call(c, stateList, { kind: "proposal", limit: 1 })).items.length > 0;
