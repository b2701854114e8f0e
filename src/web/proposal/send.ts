// Applying a connection's queue from a page.
import { OperationError } from "../../errors.ts";
import { connectionsList } from "../../operations/connections/list.ts";
import { applyOperation } from "../../operations/proposals/apply.ts";
import type { ApplyView, ProposalView, ResultView } from "../../proposals/views.ts";
import { call, type PageContext } from "../page-context.ts";
import { findConnector } from "../words.ts";

type Target = Pick<ProposalView, "connection" | "proposalId">;

async function applyUpTo(c: PageContext, { connection, proposalId }: Target): Promise<ApplyView> {
  const { connections } = await call(c, connectionsList);
  const connector = findConnector(connections.find(({ name }) => name === connection)?.connector);
  if (!connector) throw new OperationError("not_found", "Its connection has been deleted, so nothing was sent.");
  return call(c, applyOperation(connector), { connection, proposalId });
}

/**
 * Sends the queue up to `target`, and gives the result of each proposal that was tried. One apply has limits of its
 * own, so it is repeated for as long as everything goes through. `begun` is an apply that was already made.
 */
export async function sendUpTo(c: PageContext, target: Target, begun?: ApplyView): Promise<ResultView[]> {
  const { results, waitingOn } = begun ?? (await applyUpTo(c, target));
  const last = results.at(-1);
  const goesOn = !waitingOn && last?.status === "applied" && last.proposalId !== target.proposalId;
  return goesOn ? [...results, ...(await sendUpTo(c, target))] : results;
}

/**
 * The result at which sending stopped with a refusal. A write that was not confirmed is left to its own page, since
 * the error's advice to try again could make it land twice.
 */
export const refusedAmong = (results: ResultView[]) =>
  results.find(({ error, status }) => error && (status === "failed" || status === "approved"));
