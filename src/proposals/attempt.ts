// Sends one proposal to its provider: checks the approval, stores the intent, sends, and stores the outcome.
import { and, eq, gt, isNotNull, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { actionOf, type OpenConnection } from "../connections/open.ts";
import type { Action, ActionResult } from "../connectors/contract/action.ts";
import { isFault, ProviderError } from "../connectors/contract/provider-error.ts";
import type { Context } from "../context.ts";
import { OperationError, parseInput, publicError } from "../errors.ts";
import { errorFacts } from "../log.ts";
import { actorOf } from "../security/caller.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { type ProposalStatus, proposalEvents, proposals } from "../state/schema/proposals.ts";
import { DAY_MS } from "../time.ts";
import { EDITED, EditedError, type Edits, findEdits, withItems } from "./baseline.ts";
import { alteredError, decisionDigest, openContent } from "./content.ts";
import { storeQuery } from "./define-query.ts";
import { dropOverrides, overrideStatements, trimOverrides } from "./overrides.ts";
import { outcomeOf } from "./reading.ts";
import { advance, type Facts, sameAccount, unchanged } from "./states.ts";
import type { Proposal } from "./store.ts";
import type { ResultView } from "./views.ts";

/** How long an attempt with no stored outcome counts as still in progress. */
const ATTEMPT_TIMEOUT_MS = 15 * 60_000;
/** A repeat must arrive before the provider forgets the idempotency key, so it has to be sent this much earlier. */
const KEY_MARGIN_MS = 60_000;
/** After this many unanswered tries a person is asked. Otherwise the write would block the queue with nobody told. */
const MAX_TRIES = 5;
const REPLY_CHARACTERS = 6_000;

interface Ending {
  status: ProposalStatus;
  facts: Facts;
  reply?: unknown;
  error?: unknown;
}

/**
 * Sends an `approved` proposal, or an `applying` one whose last attempt has ended. Returns undefined if another caller
 * took it first.
 */
export async function attempt(
  context: Context,
  connection: Connection,
  provider: OpenConnection,
  proposal: Proposal,
): Promise<ResultView | undefined> {
  const { services, caller } = context;
  const { id } = proposal;
  const repeating = proposal.status === "applying";

  async function end(step: number, { status, facts, reply, error }: Ending): Promise<ResultView | undefined> {
    // A success is recorded even if the attempt has meanwhile been abandoned.
    const mine = status === "applied" ? eq(proposals.id, id) : unchanged({ id, step });
    const notTaken = facts.failedPositions ? [dropOverrides(services, proposal, facts.failedPositions)] : [];
    const record = () => services.db.batch([advance(services, status, [mine], facts), ...notTaken]);
    // D1 retries no write itself. This one is guarded, and losing it would turn a known outcome into an unknown one.
    const [written] = await record().catch(record);
    services.log({ event: "proposal", ids: id, caller: caller.id, status, ...(error ? errorFacts(error) : {}) });
    if (written.length === 0 && status !== "applied") return undefined;
    const told = { reply: bounded(reply), error: error ? publicError(error) : undefined };
    return { proposalId: id, status, ...outcomeOf(facts), ...told };
  }
  const refuse = (code: string, error?: unknown) =>
    end(
      proposal.step,
      repeating ? { status: "unknown", facts: { code } } : { status: "failed", facts: { code }, error },
    );

  const earlierLimit = proposal.latest?.repeatUntil ?? 0;
  if (repeating && earlierLimit <= services.now()) return refuse(proposal.latest?.code ?? "interrupted");
  const content = await openContent(services, proposal);
  const { decision } = proposal;
  const signed = decision?.status === "approved" && decision.digest === decisionDigest(proposal, connection);
  if (typeof content === "string" || !signed) {
    // The approval may be for a newer account than this caller has read: that is a lost race, not tampering.
    const { same } = await services.db.get<{ same: number }>(sql`select ${sameAccount(connection)} as same`);
    if (!same) return undefined;
    if (repeating && typeof content === "object") return refuse("connection_changed");
    return refuse(content === "erased" ? "erased" : "digest_mismatch", alteredError(id));
  }
  let action: Action;
  let input: unknown;
  try {
    action = actionOf(provider, proposal.action);
    input = parseInput(action.input, content.input, "input");
  } catch (error) {
    return refuse("action_changed", error);
  }

  // A repeat keeps what its first attempt recorded, since the values that it replaces may already be gone.
  const lookup = repeating ? undefined : action.touches?.(input);
  const touched = (await lookup?.catch(() => undefined)) ?? [];
  const overrides = await overrideStatements(services, connection, proposal, touched);

  const now = services.now();
  const repeatUntil = repeating ? earlierLimit : repeatLimit(action, proposal, now);
  const live = repeating ? [] : [gt(proposals.expiresAt, now)];
  const intend = advance(services, "applying", [unchanged(proposal), sameAccount(connection), ...live], {
    actor: actorOf(caller),
    heldUntil: now + ATTEMPT_TIMEOUT_MS,
    repeatUntil,
  });
  const [intent] = await (overrides ? afterAll(services, overrides, intend) : intend);
  if (!intent) return undefined;

  const writesBefore = provider.writes();
  let ending: Ending;
  let edited: number[] = [];
  try {
    // A lookup that failed ends the attempt like any other fault before the write.
    await lookup;
    const write = { action, input, nonce: content.nonce };
    const found = await findEdits(services, proposal, write, () => lookup ?? action.touches?.(input));
    edited = found.edited;
    if (edited.length > 0 && found.unedited.length === 0) throw new EditedError();
    const sent = edited.length > 0 ? withItems(action, input, found.unedited) : input;
    const done = await action.run(sent, { idempotencyKey: content.nonce, precondition: content.pin });
    const query = action.definesQuery?.(input);
    if (query) await storeQuery(context, connection, proposal, query);
    ending = endingOfSuccess(edited.length > 0 ? inWholeInput(done, found) : done);
  } catch (error) {
    const repeatable = repeatUntil > services.now() && (await unansweredTries(services, id)) + 1 < MAX_TRIES;
    ending = faulted(error, provider.writes() > writesBefore, repeating, repeatable ? repeatUntil : undefined);
  }
  if (edited.length > 0 && action.items) ending.facts.editedPositions = edited;
  const result = await end(intent.step, ending);
  if (overrides) await trimOverrides(services, connection);
  return result;
}

/** Runs the statements in one transaction, and gives the result of the last. */
async function afterAll<Last extends BatchItem<"sqlite">>(
  { db }: Services,
  first: readonly [BatchItem<"sqlite">, ...BatchItem<"sqlite">[]],
  last: Last,
): Promise<Last["_"]["result"]> {
  return (await db.batch([...first, last])).at(-1);
}

function unansweredTries({ db }: Services, id: string): Promise<number> {
  const { proposalId, status, code } = proposalEvents;
  return db.$count(proposalEvents, and(eq(proposalId, id), eq(status, "applying"), isNotNull(code)));
}

function repeatLimit({ repeat }: Action, { expiresAt }: Proposal, now: number): number {
  if (repeat === "never") return 0;
  return repeat === "always" ? Math.max(expiresAt, now + DAY_MS) : now + repeat.withinMs - KEY_MARGIN_MS;
}

/** The result of sending only the `unedited` items, with positions in the whole list. */
function inWholeInput(done: ActionResult, { edited, unedited }: Edits): ActionResult {
  const failed = (done.failedPositions ?? []).flatMap((position) => unedited[position] ?? []);
  return { ...done, failedPositions: [...edited, ...failed].sort((a, b) => a - b) };
}

function endingOfSuccess({ reply, httpStatus, failedPositions }: ActionResult): Ending {
  const facts = { httpStatus, failedPositions: failedPositions?.length ? failedPositions : undefined };
  return { status: "applied", facts, reply };
}

/** Once one response has been lost, a later refusal does not prove that nothing was written. */
function faulted(error: unknown, wrote: boolean, lostBefore: boolean, repeatUntil: number | undefined): Ending {
  const facts =
    error instanceof ProviderError
      ? { code: error.fault.reason, httpStatus: error.fault.status }
      : { code: error instanceof EditedError ? EDITED : publicError(error).code };
  const lost = wrote && (isFault(error, "unavailable") || !(error instanceof OperationError));
  const passing = isFault(error, "throttled", "account", "unavailable");
  if (!lost && !lostBefore) return { status: passing ? "approved" : "failed", facts, error };
  if (repeatUntil && (lost || passing)) return { status: "applying", facts: { ...facts, repeatUntil }, error };
  return { status: "unknown", facts, error };
}

function bounded(reply: unknown): unknown {
  const text = JSON.stringify(reply) ?? "";
  return text.length <= REPLY_CHARACTERS ? reply : { cut: true, start: text.slice(0, REPLY_CHARACTERS / 2) };
}
