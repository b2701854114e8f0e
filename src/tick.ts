import { cleanUpOAuth } from "./access/oauth-store.ts";
import { startDueSyncs } from "./engine/object/due.ts";
import { announceSilentRuns } from "./engine/object/silent.ts";
import { withdrawPlanNotices } from "./engine/status/announce.ts";
import { expireUndoSets } from "./engine/undo/expiry.ts";
import { errorFacts } from "./log.ts";
import { sendNotices } from "./notifications.ts";
import { cleanUpProposals } from "./proposals/cleanup.ts";
import type { Services } from "./services.ts";
import { cleanUpSyncs } from "./state/cleanup.ts";
import { cleanUpNotices } from "./state/notices.ts";

type Part = (services: Services, now: number) => Promise<void>;

/** The two lists run side by side, so a stuck object holds up no notice, and a slow webhook no sync. */
const sequences: Part[][] = [
  [startDueSyncs, cleanUpSyncs, cleanUpOAuth, expireUndoSets],
  [cleanUpNotices, withdrawPlanNotices, cleanUpProposals, (services) => sendNotices(services), announceSilentRuns],
];

/** The Cron Trigger's work, each minute. One part that fails does not keep the others from running. */
export async function tick(services: Services, scheduledTime: number): Promise<void> {
  const now = Math.max(scheduledTime, services.now());
  await Promise.all(
    sequences.map(async (parts) => {
      for (const part of parts) {
        await part(services, now).catch((error) => services.log({ event: "tick", ...errorFacts(error) }));
      }
    }),
  );
}
