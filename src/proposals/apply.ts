import { connectionObject } from "../connections/client.ts";
import type { Context } from "../context.ts";
import { OperationError, unwrap } from "../errors.ts";
import type { Connection } from "../state/connections.ts";
import type { ApplyingConnectionObject } from "./applying-object.ts";
import type { ApplyView } from "./views.ts";

/** Has the connection's object apply the queue: applies then take turns, and outlive a caller who hangs up. */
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
