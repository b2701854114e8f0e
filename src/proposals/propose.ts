import { isDeepStrictEqual } from "node:util";
import { eq, sql } from "drizzle-orm";
import { actionOf, withConnection } from "../connections/open.ts";
import type { Action } from "../connectors/contract/action.ts";
import { ERASE_PERSON } from "../connectors/contract/people.ts";
import type { Context } from "../context.ts";
import { OperationError, parseInput } from "../errors.ts";
import { sha256 } from "../records/sha256.ts";
import { type Actor, actorOf } from "../security/caller.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { connections } from "../state/schema/connections.ts";
import { proposals } from "../state/schema/proposals.ts";
import { DAY_MS } from "../time.ts";
import { announceWaiting } from "./announce.ts";
import { type Annotations, decisionDigest, openContent, sealAnnotations, sealContent } from "./content.ts";
import { storedInput } from "./input.ts";
import { advance, sameAccount } from "./states.ts";
import { type Proposal, queuedOn, requireProposal, selectProposals } from "./store.ts";

const LIFE_MS = 7 * DAY_MS;
const MAX_OPEN = 1_000;
const SUMMARY_CHARACTERS = 300;

export interface Request {
  action: string;
  input: unknown;
  reason?: string;
  requestKey?: string;
  /** For a part of a request for erasure: the person who approved that request. */
  approvedBy?: Actor;
}

export function propose(context: Context, connection: Connection, given: Request): Promise<Proposal> {
  if (given.action === ERASE_PERSON && !given.approvedBy) {
    const message = "action: a person is erased from every connection at once.";
    throw new OperationError("invalid_input", message, "Call records.requestErasure.");
  }
  return withConnection(context.services, connection, (provider) => {
    const action = actionOf(provider, given.action);
    const requestKey = given.requestKey && sha256(connection.id, given.requestKey);
    return store(context, connection, action, { ...given, requestKey, input: storedInput(action, given.input) });
  });
}

async function store(
  { services, caller }: Context,
  connection: Connection,
  action: Action,
  request: Request,
): Promise<Proposal> {
  const { db } = services;
  const { approvedBy } = request;
  const input = parseInput(action.input, request.input, "input");
  const earlier = await proposedBefore(services, request);
  if (earlier) return earlier;
  await requireRoom(services, connection);
  await action.check?.(input);
  const precondition = await action.precondition?.(input);
  const summary = ((await action.namedSummary?.(input)) ?? action.summary(input)).slice(0, SUMMARY_CHARACTERS);
  const hazards = action.hazards?.(input) ?? [];

  const id = services.newId("prp");
  const subject = { id, connectionId: connection.id, action: request.action };
  const content = await sealContent(services, subject, {
    nonce: crypto.randomUUID(),
    input: request.input,
    pin: precondition,
  });
  const { insert } = await insertProposal(
    { services, caller },
    {
      ...subject,
      ...content,
      connection: connection.name,
      connector: connection.connector,
      risk: action.risk,
      hazards,
      requestKey: request.requestKey,
    },
    { summary, reason: request.reason },
  );
  // The policy is read inside the statement, so an admin who has just taken it back is obeyed.
  const automatic = sql`${request.action} in (select value from json_each(${connections.automaticActions}))`;
  const allowed = sameAccount(connection, approvedBy ? undefined : automatic);
  const approve = advance(services, "approved", [eq(proposals.id, id), allowed], {
    actor: approvedBy,
    digest: decisionDigest({ ...subject, ...content }, connection),
  });
  const [inserted] = await db.batch(hazards.length === 0 || approvedBy ? [insert, approve] : [insert]);
  const raced = inserted.length === 0 && (await proposedBefore(services, request));
  if (raced) return raced;

  const proposal = await requireProposal(services, caller, id);
  if (proposal.status === "pending") await announceWaiting(services, id);
  return proposal;
}

/** The statement is wrapped, since awaiting it would run it. */
export async function insertProposal(
  { services, caller }: Pick<Context, "services" | "caller">,
  row: Omit<typeof proposals.$inferInsert, "createdBy" | "createdAt" | "changedAt" | "expiresAt">,
  annotations: Annotations,
) {
  const now = services.now();
  const times = { createdAt: now, changedAt: now, expiresAt: now + LIFE_MS };
  const sealedAnnotations = await sealAnnotations(services, row.id, annotations);
  const values = { ...row, ...times, createdBy: actorOf(caller), sealedAnnotations };
  return { insert: services.db.insert(proposals).values(values).onConflictDoNothing().returning({ id: proposals.id }) };
}

async function proposedBefore(services: Services, request: Request): Promise<Proposal | undefined> {
  if (!request.requestKey) return undefined;
  const proposal = await selectProposals(services).where(eq(proposals.requestKey, request.requestKey)).get();
  if (!proposal) return undefined;
  const content = await openContent(services, proposal);
  const sameInput = typeof content === "string" || isDeepStrictEqual(content.input, request.input);
  if (proposal.action === request.action && sameInput) return proposal;
  throw new OperationError(
    "conflict",
    `requestKey: it belongs to ${proposal.id}, which has another action or input. Nothing new was proposed.`,
    "Use a new requestKey for a different write.",
  );
}

async function requireRoom({ db, now }: Services, { id, name }: Connection): Promise<void> {
  if ((await db.$count(proposals, queuedOn(id, now()))) < MAX_OPEN) return;
  const next = "Have them decided and applied, or withdraw some. A sync suits many records better.";
  throw new OperationError("limit_exceeded", `Connection "${name}" already has ${MAX_OPEN} open proposals.`, next);
}
