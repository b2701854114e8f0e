// Stores a request for erasure as one proposal, whose input is the plan for every connection.
import type { PlannedStep } from "../../connections/person-erasure.ts";
import { ERASE_PERSON, SENT_EFFECTS } from "../../connectors/contract/people.ts";
import type { Context } from "../../context.ts";
import { OperationError } from "../../errors.ts";
import type { Person } from "../../records/person.ts";
import { versionOf } from "../../state/connections.ts";
import type { Version } from "../../state/schema/connections.ts";
import { announceWaiting } from "../announce.ts";
import { openContent, sealContent } from "../content.ts";
import { requireStorable } from "../input.ts";
import { insertProposal } from "../propose.ts";
import { type Proposal, queuedOn, requireProposal, selectProposals } from "../store.ts";
import { survey } from "./survey.ts";
import { EVERYWHERE, stepViews } from "./views.ts";

const MAX_OPEN = 100;

export interface ErasureInput {
  match: string;
  /** Only the steps that are sent. `version` is the connection's when they were planned. */
  parts: { connectionId: string; connection: string; version: Version; steps: PlannedStep[] }[];
}

/** The addresses, other than the match, of the contacts that are erased. */
export function otherAddresses({ parts }: Pick<ErasureInput, "parts">): string[] {
  return [...new Set(parts.flatMap(({ steps }) => steps.flatMap(({ addresses }) => addresses)))];
}

/** Asking again for a person whose request is open gives that request. */
export async function requestErasure(context: Context, person: Person, reason?: string): Promise<Proposal> {
  const { services, caller } = context;
  const match = person.value;
  const open = await selectProposals(services).where(queuedOn(EVERYWHERE.connectionId, services.now()));
  for (const earlier of open) {
    const content = await openContent(services, earlier);
    if (typeof content === "object" && (content.input as ErasureInput).match === match) return earlier;
  }
  if (open.length >= MAX_OPEN) {
    const message = `There are already ${MAX_OPEN} open requests for erasure.`;
    throw new OperationError("limit_exceeded", message, "Have an admin decide them, or withdraw some.");
  }

  const { parts, ...searched } = await survey(context, person);
  const input: ErasureInput = {
    match,
    parts: parts.flatMap(({ connection, steps: all }) => {
      const steps = all.filter(({ effect }) => SENT_EFFECTS.includes(effect)).map((step) => ({ ...step, ids: [] }));
      const version = versionOf(connection, `action:${ERASE_PERSON}`);
      return steps.length > 0 ? { connectionId: connection.id, connection: connection.name, version, steps } : [];
    }),
  };
  requireStorable(JSON.stringify(input), "Delete some of the person's records with proposals first.");
  const connections = parts.map(({ connection: { name, connector, account }, steps }) => ({
    connection: name,
    connector,
    account,
    steps: stepViews(steps, match),
  }));

  const subject = { ...EVERYWHERE, id: services.newId("prp"), action: ERASE_PERSON };
  const content = await sealContent(services, subject, { nonce: crypto.randomUUID(), input });
  const { insert } = await insertProposal(
    context,
    { ...subject, ...content, risk: "high", hazards: ["erases_person"] },
    { summary: `Erase ${match} everywhere`, reason, erasure: { connections, ...searched } },
  );
  await insert;
  await announceWaiting(services, subject.id);
  return requireProposal(services, caller, subject.id);
}
