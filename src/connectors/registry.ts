import type { Connector } from "./contract.ts";

export const connectors: Connector[] = [
  // One line for each connector.
];
