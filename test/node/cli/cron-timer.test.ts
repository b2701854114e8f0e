import { expect, onTestFinished, test, vi } from "vitest";
import { startCron } from "../../../src/cli/local/cron.ts";

test("local mode fires the cron handler on each minute, also after a tick has failed", async () => {
  vi.useFakeTimers({ now: Date.parse("2027-01-01T00:00:30Z") });
  onTestFinished(() => void vi.useRealTimers());
  const scheduled = vi.fn().mockRejectedValueOnce(new Error("restarting")).mockResolvedValue({ outcome: "ok" });
  startCron({ getWorker: async () => ({ scheduled }) });
  await vi.advanceTimersByTimeAsync(3 * 60_000);
  const times = scheduled.mock.calls.map(([{ scheduledTime }]) => scheduledTime.toISOString().slice(11, 19));
  expect(times).toEqual(["00:01:00", "00:02:00", "00:03:00"]);
});
