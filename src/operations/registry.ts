import type { Operation } from "./operation.ts";

/** In the order in which doors list them. */
export const operations: Operation[] = [
  // Connections
  // Reading
  // Proposals
  // Syncs
  // State
  // Access and settings
];
