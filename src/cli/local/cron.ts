import { Cron } from "croner";
import type { Miniflare } from "miniflare";

const everyMinute = "* * * * *";

/**
 * Miniflare never fires a Cron Trigger by itself. With `COUNTERSIGN_CRON=manual` neither does this: the parent
 * process sends `{tick: time}` instead, and is answered when the handler has ended.
 */
export function startCron(miniflare: Miniflare): void {
  const tick = async (time: number) => {
    const worker = await miniflare.getWorker();
    return (await worker.scheduled({ scheduledTime: new Date(time), cron: everyMinute })).outcome;
  };
  if (process.env.COUNTERSIGN_CRON !== "manual") {
    const report = (error: unknown) => console.error(`The cron tick failed: ${error}`);
    new Cron(everyMinute, { catch: report }, async () => void (await tick(Date.now())));
    return;
  }
  process.on("message", async ({ tick: time, id }: { tick: number; id: number }) => {
    process.send?.({ id, outcome: await tick(time).catch(String) });
  });
}
