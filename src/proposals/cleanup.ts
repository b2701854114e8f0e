import { and, eq, inArray, isNotNull, lte, notInArray, type SQL, sql } from "drizzle-orm";
import type { Services } from "../services.ts";
import { proposals } from "../state/schema/proposals.ts";
import { DAY_MS } from "../time.ts";
import { announceWaiting } from "./announce.ts";
import { dropEndedBaselines } from "./baseline.ts";
import { advance, eventValue, OPEN } from "./states.ts";

const ERASE_AFTER_MS = 30 * DAY_MS;
/** A backlog is worked off over several ticks, so that no statement holds D1 for long. */
const ROWS_A_TICK = 500;

/** Runs on each cron tick. It is safe to run late, repeatedly or concurrently. */
export async function cleanUpProposals(services: Services): Promise<void> {
  const { db } = services;
  const now = services.now();
  const some = (...conditions: SQL[]) =>
    inArray(
      proposals.position,
      db
        .select({ position: proposals.position })
        .from(proposals)
        .where(and(...conditions))
        .limit(ROWS_A_TICK),
    );
  const ended = notInArray(proposals.status, OPEN);
  const stranded = [
    eq(proposals.status, "applying"),
    sql`ifnull(${eventValue("held_until")}, 0) <= ${now}`,
    lte(eventValue("repeat_until"), now),
  ];
  await db.batch([
    advance(services, "expired", [lte(proposals.expiresAt, now)]),
    advance(services, "unknown", stranded, { code: "no_answer" }),
    dropEndedBaselines(services),
    erasure(
      services,
      some(isNotNull(proposals.sealedAnnotations), lte(proposals.changedAt, now - ERASE_AFTER_MS), ended),
    ),
  ]);
  await announceWaiting(services);
}

/** A statement that erases what is sealed. The digest, decisions and outcomes stay. */
export function erasure({ db }: Services, which: SQL) {
  return db.update(proposals).set({ sealedInput: null, sealedAnnotations: null }).where(which);
}
