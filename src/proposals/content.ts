// What a proposal holds of customer data. All of it is sealed, and erased together.

import { eq } from "drizzle-orm";
import { OperationError } from "../errors.ts";
import { sha256 } from "../records/sha256.ts";
import type { Services } from "../services.ts";
import { type Connection, versionOf } from "../state/connections.ts";
import { proposals } from "../state/schema/proposals.ts";
import type { ErasureView } from "./erasure/views.ts";
import type { Proposal } from "./store.ts";

export interface Content {
  /** A UUID. It is the idempotency key, and it keeps an erased input from being guessed through its digest. */
  nonce: string;
  input: unknown;
  /** The precondition that the action computed at propose. `pin` is its stored name. */
  pin?: string;
}

export interface Annotations {
  summary?: string;
  /** The reason that the agent gave. */
  reason?: string;
  /** What the person wrote with the latest decision. */
  note?: string;
  /** For a request for erasure: its plan, and then its receipt. */
  erasure?: ErasureView;
}

type Subject = Pick<Proposal, "id" | "connectionId" | "action">;

/** The digest that a decision refers to. It covers this input and the connection's current version of the action. */
export function decisionDigest(
  { digest, action }: Pick<Proposal, "digest" | "action">,
  connection: Connection | undefined,
): string {
  return sha256(digest, connection ? versionOf(connection, `action:${action}`) : 0);
}

export async function sealContent({ sealer }: Services, { id, connectionId, action }: Subject, content: Content) {
  const text = JSON.stringify(content);
  return { digest: sha256(id, connectionId, action, text), sealedInput: await sealer.seal(text, id) };
}

/** The content, checked against the digest. */
export async function openContent(
  { db, sealer }: Services,
  { id, connectionId, action, digest }: Proposal,
): Promise<Content | "erased" | "altered"> {
  const row = await db.select({ sealed: proposals.sealedInput }).from(proposals).where(eq(proposals.id, id)).get();
  if (!row?.sealed) return "erased";
  const text = await sealer.open(row.sealed, id).catch(() => undefined);
  return text && sha256(id, connectionId, action, text) === digest ? JSON.parse(text) : "altered";
}

export function alteredError(id: string): OperationError {
  const message = `The stored input of ${id} is not the one that was proposed and approved. Nothing was sent.`;
  return new OperationError("conflict", message, "Propose it again, and find out who can write to the database.");
}

export function sealAnnotations({ sealer }: Services, id: string, annotations: Annotations): Promise<string> {
  return sealer.seal(JSON.stringify(annotations), `${id}:words`);
}

export async function openAnnotations(
  { sealer }: Services,
  row: Pick<Proposal, "id" | "sealedAnnotations">,
): Promise<Annotations> {
  return row.sealedAnnotations
    ? sealer.open(row.sealedAnnotations, `${row.id}:words`).then(JSON.parse, () => ({}))
    : {};
}
