// How a change moves a connection's versions, so that going back gives the earlier ones again.
import type { Connector, Use } from "../connectors/contract/connector.ts";
import { sha256 } from "../records/sha256.ts";
import { type Connection, versionOf } from "../state/connections.ts";

/** Where a config leads. */
export interface Target {
  /** A digest of the address and the account. */
  account: string;
  /** A digest of each definition in the config. */
  definitions: Partial<Record<Use, string>>;
}

export function targetOf(connector: Connector, config: unknown, accountId: string | null): Target {
  const parsed = connector.config.parse(config);
  const definitions = Object.entries(connector.definitions?.(parsed) ?? {});
  return {
    account: sha256(JSON.stringify([connector.address(parsed), accountId])),
    definitions: Object.fromEntries(definitions.map(([use, definition]) => [use, sha256(JSON.stringify(definition))])),
  };
}

/** The connection as it is once its config leads to `to` instead of `from`. */
export function retargeted(connection: Connection, from: Target, to: Target): Connection {
  const generations = { ...connection.generations, [from.account]: connection.generation };
  const generation = generations[to.account] ?? Math.max(...Object.values(generations)) + 1;
  const moved = { ...connection, generations, generation, redefined: redefined(connection, from, to) };
  return { ...moved, ...automaticPolicy(connection, moved) };
}

function redefined(connection: Connection, from: Target, to: Target): Connection["redefined"] {
  const uses = Object.keys({ ...connection.redefined, ...from.definitions, ...to.definitions }) as Use[];
  return Object.fromEntries(
    uses.flatMap((use) => {
      const { first } = connection.redefined[use] ?? { first: from.definitions[use] ?? null };
      const current = to.definitions[use] ?? null;
      return current === first ? [] : [[use, { first, current }]];
    }),
  );
}

/** An action is automatic only in the versions for which an admin made it so. */
function automaticPolicy(before: Connection, after: Connection) {
  const granted = [
    ...before.automaticActions.map((action) => ({ action, version: versionOf(before, `action:${action}`) })),
    ...before.voidedAutomatic,
  ];
  const inForce = granted.filter(({ action, version }) => version === versionOf(after, `action:${action}`));
  return {
    automaticActions: inForce.map(({ action }) => action).sort(),
    voidedAutomatic: granted.filter((grant) => !inForce.includes(grant)),
  };
}
