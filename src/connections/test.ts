import { z } from "zod";
import type { TestResult } from "../connectors/contract/connector.ts";
import { OperationError, parseInput } from "../errors.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { connectorOf, openWithConfig } from "./open.ts";

const MAX_CONFIG_BYTES = 256 * 1024;

export const configInput = z.record(z.string(), z.unknown());
export type Config = z.infer<typeof configInput>;

export const testView = z.object({
  name: z.string(),
  connector: z.string(),
  account: z.string(),
  warnings: z.array(z.string()),
});

/** Proves a config against its provider. Nothing is stored in D1. */
export async function testConfig(
  services: Services,
  connection: Pick<Connection, "id" | "name" | "connector">,
  config: Config,
): Promise<TestResult> {
  if (Buffer.byteLength(JSON.stringify(config)) > MAX_CONFIG_BYTES) {
    throw new OperationError("limit_exceeded", "config: it is over 256 KB.", "Split it into several connections.");
  }
  parseInput(connectorOf(services, connection.connector).config, config, "config");
  const opened = openWithConfig(services, connection, config, { retries: 1 });
  try {
    return await opened.client.test();
  } finally {
    await opened.close();
  }
}
