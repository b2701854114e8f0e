import type { Env } from "../env.ts";
import type { Operation } from "./operation.ts";
import { operations } from "./registry.ts";

/** False for what only a signed-in person may do. */
export function reachesTokens({ needs }: Operation): boolean {
  return needs !== "decide" && needs !== "govern";
}

export function exists(operation: Operation, env: Env): boolean {
  return operation.enabled?.(env) ?? true;
}

export function operationsOf(env: Env): Operation[] {
  return operations.filter((operation) => exists(operation, env));
}
