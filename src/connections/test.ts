import { z } from "zod";
import type { TestResult } from "../connectors/contract/connector.ts";
import { OperationError, parseInput } from "../errors.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { connectorOf, openConfig, openWithConfig, secretFields } from "./open.ts";

const MAX_CONFIG_BYTES = 256 * 1024;

export const configInput = z.record(z.string(), z.unknown());
type Config = z.infer<typeof configInput>;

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

/**
 * The stored config with `changes` laid over it; null removes a field. Whoever moves the address must know the
 * secrets, or they could have the stored ones sent to a server of their own.
 */
export async function changedConfig(
  services: Services,
  connection: Connection,
  { connector: connectorId = connection.connector, config: changes = {} }: { connector?: string; config?: Config },
): Promise<{ config: Config; moved: boolean }> {
  if (connectorId !== connection.connector) {
    throw new OperationError(
      "invalid_input",
      `connector: "${connection.name}" is a ${connection.connector} connection, and stays one.`,
      "Create a new connection under another name.",
    );
  }
  const connector = connectorOf(services, connectorId);
  const stored = (await openConfig(services, connection)) as Config;
  const config = Object.fromEntries(Object.entries({ ...stored, ...changes }).filter(([, value]) => value !== null));
  const [before, after] = [stored, config].map((each) => parseInput(connector.config, each, "config"));
  const moved = connector.address(after) !== connector.address(before);
  const kept = secretFields(connector).filter((name) => name in config && changes[name] === undefined);
  if (moved && kept.length > 0) {
    throw new OperationError(
      "invalid_input",
      `config.${kept[0]}: the address changes, and a stored secret is never sent to a new address.`,
      `Give ${kept.join(" and ")} again.`,
    );
  }
  return { config, moved: moved || connector.redefines?.(before, after) === true };
}
