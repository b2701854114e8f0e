import { and, eq, inArray, lt } from "drizzle-orm";
import { type Notice, notifyOnce } from "../notifications.ts";
import type { Services } from "../services.ts";
import { inList } from "../state/in-list.ts";
import { proposals } from "../state/schema/proposals.ts";

type Waiting = Pick<typeof proposals.$inferSelect, "id" | "status" | "action" | "connection">;

/** Tells the webhook, once, about the proposals that have started to wait for a person, or only about `onlyId`. */
export function announceWaiting(services: Services, onlyId?: string): Promise<void> {
  const { db } = services;
  const { id, status, step, announcedStep, action, connection } = proposals;
  const unannounced = and(inArray(status, ["pending", "unknown"]), lt(announcedStep, step));
  return notifyOnce<Waiting[]>(services, {
    mark: () =>
      db
        .update(proposals)
        .set({ announcedStep: step })
        .where(and(unannounced, onlyId ? eq(id, onlyId) : undefined))
        .returning({ id, status, action, connection }),
    notice: noticeOf,
    unmark(waiting) {
      const ids = waiting.map((each) => each.id);
      return db.update(proposals).set({ announcedStep: -1 }).where(inList(id, ids));
    },
  });
}

function noticeOf(waiting: Waiting[]): Notice | undefined {
  const [first] = waiting;
  if (!first) return undefined;
  if (waiting.length > 1) return { text: `${waiting.length} proposals wait for a person.`, path: "/" };
  const what = `${first.action} on the connection "${first.connection}"`;
  const text =
    first.status === "pending"
      ? `A proposal waits for approval: ${what}.`
      : `It is not known whether a write landed: ${what}. Later proposals wait until a person settles it.`;
  return { text, path: `/proposals/${first.id}` };
}
