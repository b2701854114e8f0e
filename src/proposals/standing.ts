import type { ProposalStatus } from "../state/schema/proposals.ts";
import { EVERYWHERE } from "./erasure/views.ts";
import type { ProposalView } from "./views.ts";

export const CONNECTION_RESTORED = "connection_restored";

/**
 * A status, told apart where one status covers two things that a person must not confuse.
 *
 * - `not_sent`: it is approved, and the last attempt to send it did nothing.
 * - `unanswered`: it was sent and not confirmed, and sending it again is harmless.
 * - `unfinished`: a request for erasure of which some part is left.
 * - `partial`: it is applied, but for some items of its list.
 */
export type Standing = ProposalStatus | "not_sent" | "unanswered" | "unfinished" | "partial";

type Facts = Pick<ProposalView, "connection" | "status" | "code" | "failedCount">;

export function standingOf({ connection, status, code, failedCount }: Facts): Standing {
  if (status === "applied" && failedCount) return "partial";
  if (status === "approved" && code && code !== CONNECTION_RESTORED) return "not_sent";
  if (status === "applying" && connection === EVERYWHERE.connection) return "unfinished";
  return status === "applying" && code ? "unanswered" : status;
}

/** An apply stops at a proposal with this status, until a person has dealt with it. */
export const needsPerson = ({ status }: Pick<Facts, "status">) => status === "pending" || status === "unknown";
