import { z } from "zod";
import type { Connector } from "../connectors/contract/connector.ts";
import { OperationError, parseInput } from "../errors.ts";
import { isObject } from "../records/json.ts";
import { secretFields } from "./open.ts";
import type { Config } from "./test.ts";

/** The config fields that hold entries by name, such as queries. A secret is one value, even if it has entries. */
export function keyedFields(connector: Connector): string[] {
  const { properties = {} } = z.toJSONSchema(connector.config, { io: "input", unrepresentable: "any" });
  const secrets = secretFields(connector);
  return Object.entries(properties).flatMap(([name, schema]) =>
    typeof schema === "object" && schema.propertyNames && !secrets.includes(name) ? [name] : [],
  );
}

function laidOver(stored: unknown, changes: Config): Config {
  const entries = Object.entries({ ...(isObject(stored) && stored), ...changes });
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

/**
 * The stored config with `changes` laid over it. Null removes a field, or one entry of a keyed field. Whoever moves
 * the address must know the secrets, or they could have the stored ones sent to a server of their own.
 */
export function changedConfig(connector: Connector, stored: Config, changes: Config): Config {
  const config = laidOver(stored, changes);
  for (const name of keyedFields(connector)) {
    const entries = changes[name];
    if (isObject(entries)) config[name] = laidOver(stored[name], entries);
  }
  const [before, after] = [stored, config].map((each) => parseInput(connector.config, each, "config"));
  const kept = secretFields(connector).filter((name) => name in config && changes[name] === undefined);
  if (connector.address(after) !== connector.address(before) && kept.length > 0) {
    throw new OperationError(
      "invalid_input",
      `config.${kept[0]}: the address changes, and a stored secret is never sent to a new address.`,
      `Give ${kept.join(" and ")} again.`,
    );
  }
  return config;
}
