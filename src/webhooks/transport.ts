import { eq } from "drizzle-orm";
import type { TransportContext } from "../api/request.ts";
import { connectorOf, openConfig } from "../connections/open.ts";
import type { Delivery } from "../connectors/contract/webhook.ts";
import { triggerSyncs } from "../engine/object/trigger.ts";
import { OperationError } from "../errors.ts";
import type { Services } from "../services.ts";
import { connections } from "../state/schema/connections.ts";

/**
 * A delivery is only a hint to run sooner. Nothing in it is stored or believed, since the run reads the provider itself,
 * so one that is replayed, late or lost does no harm.
 */
export async function receiveWebhook(c: TransportContext): Promise<Response> {
  const { services } = c.var;
  const name = c.req.param("connection") ?? "";
  const body = Buffer.from(await c.req.arrayBuffer());
  const verified = await verify(services, name, { headers: c.req.raw.headers, body, now: services.now() });
  // One answer for every cause, so that a stranger cannot learn which connections exist.
  if (!verified) {
    const next = "Check the connection's name in the address, and its webhookSecret.";
    throw new OperationError("unauthenticated", "This webhook could not be verified.", next);
  }
  if (verified.streams?.length !== 0) await triggerSyncs(services, name, verified.streams);
  return c.json({ received: true });
}

async function verify(services: Services, name: string, delivery: Delivery) {
  const connection = await services.db.select().from(connections).where(eq(connections.name, name)).get();
  if (!connection) return undefined;
  const { config, verifyWebhook } = connectorOf(services, connection.connector);
  return verifyWebhook?.(config.parse(await openConfig(services, connection)), delivery);
}
