import { connectionObject } from "../connections/client.ts";
import type { Context } from "../context.ts";
import { OperationError, unwrap } from "../errors.ts";
import type { Connection } from "../state/connections.ts";
import type { ApplyingConnectionObject } from "./applying-object.ts";
import type { ApplyView } from "./views.ts";

/**
 * Asks the connection's object to apply the queue, so that applies run one at a time and continue if the caller
 * disconnects.
 */
export async function applyOn(
  { services, caller, origin }: Context,
  { id, name, connector }: Connection,
  upToId?: string,
): Promise<ApplyView> {
  const reply = await connectionObject<ApplyingConnectionObject>(services, id)
    .apply({ caller, origin, connectionId: id, connection: name, upToId })
    .catch(() => {
      const next = `Call ${connector}.apply again, which cannot make a write land twice.`;
      throw new OperationError("internal", "The apply was interrupted.", next);
    });
  return JSON.parse(unwrap(reply));
}
