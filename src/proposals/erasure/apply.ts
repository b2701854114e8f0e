// Carries out an approved request for erasure. Each connection's part is a proposal of its own, which takes the request's
// approval and its turn in that connection's queue. Every step can be repeated, so an apply that was cut off is made again.
import { and, eq, gt, sql } from "drizzle-orm";
import { ERASE_PERSON } from "../../connectors/contract/people.ts";
import type { Context } from "../../context.ts";
import { addErasure } from "../../engine/diff/erasures.ts";
import { answer, OperationError } from "../../errors.ts";
import { requirePerson } from "../../records/person.ts";
import { type Actor, actorOf } from "../../security/caller.ts";
import { auditEntry } from "../../state/audit.ts";
import { listConnections, versionOf } from "../../state/connections.ts";
import { proposals } from "../../state/schema/proposals.ts";
import { listSyncs } from "../../state/syncs.ts";
import { applyOn } from "../apply.ts";
import { alteredError, decisionDigest, openAnnotations, openContent, sealAnnotations } from "../content.ts";
import { eraseFromProposals } from "../erase.ts";
import { propose } from "../propose.ts";
import { nextStep } from "../reading.ts";
import { advance, OPEN, unchanged } from "../states.ts";
import { type Proposal, requireProposal } from "../store.ts";
import { eraseLocally } from "./local.ts";
import { auditText, type Outcome, receiptOf } from "./receipt.ts";
import { type ErasureInput, otherAddresses } from "./request.ts";
import { survey } from "./survey.ts";
import { isErasure } from "./views.ts";

export async function applyErasure(context: Context, id: string): Promise<Proposal> {
  const { services, caller } = context;
  const { db } = services;
  const request = await requireProposal(services, caller, id);
  if (!isErasure(request)) {
    const message = `proposalId: ${id} is not a request for erasure.`;
    throw new OperationError("invalid_input", message, `Call ${request.connector}.apply.`);
  }
  if (request.status === "applied") return request;
  const { input, approver } = await begin(context, request);
  const person = requirePerson(input.match);

  // From here on, no sync and no earlier proposal can bring the person back.
  await addErasure(services, person.value);
  await eraseFromProposals(services, person.value);
  const outcomes = new Map<string, Outcome>();
  for (const part of input.parts)
    outcomes.set(part.connection, await applyPart(context, id, approver, person.value, part));
  const done = input.parts.filter(({ connection }) => outcomes.get(connection)?.outcome === "done");
  const syncs = await listSyncs(services, caller);
  for (const match of [person.value, ...otherAddresses({ parts: done })]) await eraseLocally(services, match, syncs);

  const annotations = await openAnnotations(services, request);
  const erasure = receiptOf(annotations.erasure, outcomes, await survey(context, person), person.value);
  const applying = and(eq(proposals.id, id), eq(proposals.status, "applying"));
  if (outcomes.values().some(({ outcome }) => outcome === "waiting")) {
    const sealedAnnotations = await sealAnnotations(services, id, { ...annotations, erasure });
    await db.update(proposals).set({ sealedAnnotations }).where(applying);
  } else {
    // The request itself is the last thing that names the person.
    const sealedAnnotations = await sealAnnotations(services, id, { summary: "Erase a person", erasure });
    await db.batch([
      db.update(proposals).set({ sealedAnnotations, sealedInput: null }).where(applying),
      advance(services, "applied", [eq(proposals.id, id), sql`changes() = 1`]),
      auditEntry(services, caller, "records.erase", "a person", `Request ${id}. ${auditText(erasure)}`),
    ]);
  }
  return requireProposal(services, caller, id);
}

/** Checks the approval and stores the intent, after which the request can no longer be rejected or expire. */
async function begin({ services, caller }: Context, request: Proposal) {
  const { id, status, decision } = request;
  const refusal = (now: Proposal) =>
    new OperationError("conflict", `Request ${id} is ${now.status}.`, nextStep(now.status, now.connector));
  if (status !== "approved" && status !== "applying") throw refusal(request);
  const content = await openContent(services, request);
  const signed = decision?.status === "approved" && decision.digest === decisionDigest(request, undefined);
  if (typeof content === "string" || !signed || !decision.actor) throw alteredError(id);
  if (status === "approved") {
    const conditions = [unchanged(request), gt(proposals.expiresAt, services.now())];
    const facts = { actor: actorOf(caller), repeatUntil: Number.MAX_SAFE_INTEGER };
    await advance(services, "applying", conditions, facts);
    const now = await requireProposal(services, caller, id);
    if (now.status !== "applying") throw refusal(now);
  }
  return { input: content.input as ErasureInput, approver: decision.actor };
}

async function applyPart(
  context: Context,
  requestId: string,
  approvedBy: Actor,
  match: string,
  { connectionId, version, steps }: ErasureInput["parts"][number],
): Promise<Outcome> {
  const { services, caller } = context;
  const connection = (await listConnections(services, caller)).find(({ id }) => id === connectionId);
  if (!connection || versionOf(connection, `action:${ERASE_PERSON}`) !== version) return { outcome: "changed" };
  const requestKey = `erasure ${requestId}`;
  const proposed = await answer(() =>
    propose(context, connection, { action: ERASE_PERSON, input: { match, steps }, requestKey, approvedBy }),
  );
  if ("error" in proposed) return { outcome: "waiting", reason: proposed.error.code };
  const { id: proposalId, status: before } = proposed.value;
  if (OPEN.includes(before)) await answer(() => applyOn(context, connection, proposalId));
  const { status, latest } = await requireProposal(services, caller, proposalId);
  if (status === "applied") return { outcome: "done", proposalId };
  const reason = latest?.code ?? (status === "approved" ? "behind_another_proposal" : status);
  return { outcome: OPEN.includes(status) ? "waiting" : "failed", proposalId, reason };
}
