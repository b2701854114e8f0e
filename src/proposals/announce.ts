import { and, eq, inArray, lt } from "drizzle-orm";
import { notify } from "../notifications.ts";
import type { Services } from "../services.ts";
import { inList } from "../state/in-list.ts";
import { proposals } from "../state/schema/proposals.ts";

/**
 * Tells the webhook, once, of what has come to wait for a person: one proposal, or all. Marking comes first, so that
 * two callers do not both tell; a notice that does not arrive is unmarked, and the next sweep sends it again.
 */
export async function announceWaiting(services: Services, onlyId?: string): Promise<void> {
  const { db } = services;
  const { id, status, step, announcedStep, action, connection } = proposals;
  const waiting = await db
    .update(proposals)
    .set({ announcedStep: step })
    .where(and(inArray(status, ["pending", "unknown"]), lt(announcedStep, step), onlyId ? eq(id, onlyId) : undefined))
    .returning({ id, status, action, connection });
  const [first] = waiting;
  if (!first) return;
  const what = `${first.action} on the connection "${first.connection}"`;
  const text =
    first.status === "pending"
      ? `A proposal waits for approval: ${what}.`
      : `It is not known whether a write landed: ${what}. Later proposals wait until a person settles it.`;
  const notice =
    waiting.length === 1
      ? { text, path: `/proposals/${first.id}` }
      : { text: `${waiting.length} proposals wait for a person.`, path: "/" };
  if (await notify(services, notice)) return;
  const ids = waiting.map((each) => each.id);
  await db.update(proposals).set({ announcedStep: -1 }).where(inList(id, ids));
}
