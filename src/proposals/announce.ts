import { and, eq, inArray, lt, sql } from "drizzle-orm";
import { sendNotices } from "../notifications.ts";
import type { Services } from "../services.ts";
import { type NewNotice, noticeInsert, noticeWithdrawal } from "../state/notices.ts";
import { notices } from "../state/schema/notices.ts";
import { proposals } from "../state/schema/proposals.ts";
import { EVERYWHERE } from "./erasure/views.ts";

type Waiting = Pick<typeof proposals.$inferSelect, "id" | "status" | "step" | "action" | "connection">;

/** The rest wait for the next tick. */
const MOST_PROPOSALS = 100;

/**
 * Queues one notice for each proposal that has started to wait for a person, or only for `onlyId`, and sends what is
 * due. A notice is withdrawn if its proposal has moved on.
 */
export async function announceWaiting(services: Services, onlyId?: string): Promise<void> {
  const { db } = services;
  const { id, status, step, announcedStep, action, connection } = proposals;
  const waiting = await db
    .select({ id, status, step, action, connection })
    .from(proposals)
    .where(and(inArray(status, ["pending", "unknown"]), lt(announcedStep, step), onlyId ? eq(id, onlyId) : undefined))
    .limit(MOST_PROPOSALS);
  const movedOn = sql`not exists (select 1 from proposals
    where proposals.id = notices.subject and notices.event = proposals.id || ':' || proposals.step)`;
  await db.batch([
    noticeWithdrawal(services, "proposal", and(movedOn, onlyId ? eq(notices.subject, onlyId) : undefined)),
    ...waiting.flatMap((each) => [
      noticeInsert(services, noticeOf(each)),
      db.update(proposals).set({ announcedStep: each.step }).where(eq(id, each.id)),
    ]),
  ]);
  await sendNotices(services, onlyId);
}

function noticeOf({ id, status, step, action, connection }: Waiting): NewNotice {
  const what =
    connection === EVERYWHERE.connection ? "the erasure of a person" : `${action} on the connection "${connection}"`;
  const text =
    status === "pending"
      ? `A proposal waits for approval: ${what}.`
      : `It is not known whether a write landed: ${what}. Later proposals wait until a person settles it.`;
  return { kind: "proposal", subject: id, event: `${id}:${step}`, text, path: `/proposals/${id}` };
}
