/** What a script can tell from the command's exit code. */
export const exitCodes = {
  failed: 1,
  usage: 2,
  waiting: 3,
  denied: 4,
  notFound: 5,
  conflict: 6,
  unavailable: 7,
  running: 8,
} as const;

/** A failure that the user can act on: `message` names the cause and `next` the step that follows. */
export class Failure extends Error {
  readonly code: string;
  readonly next: string | undefined;

  constructor(code: string, message: string, next?: string) {
    super(message);
    this.code = code;
    this.next = next;
  }
}

const byCode: Record<string, number> = {
  invalid_input: exitCodes.usage,
  limit_exceeded: exitCodes.usage,
  unauthenticated: exitCodes.denied,
  forbidden: exitCodes.denied,
  not_found: exitCodes.notFound,
  conflict: exitCodes.conflict,
  confirmation_required: exitCodes.conflict,
  lease_held: exitCodes.conflict,
  cursor_moved: exitCodes.conflict,
  sync_changed: exitCodes.conflict,
  drift_exceeded: exitCodes.conflict,
  plan_expired: exitCodes.conflict,
  plan_rejected: exitCodes.conflict,
  unreachable: exitCodes.unavailable,
  rate_limited: exitCodes.unavailable,
  lease_unavailable: exitCodes.unavailable,
};

export function exitCodeOf(failure: Failure): number {
  return byCode[failure.code] ?? exitCodes.failed;
}
