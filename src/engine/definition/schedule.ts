import { Cron } from "croner";
import { OperationError, suggest } from "../../errors.ts";
import type { Definition } from "../../state/definition.ts";

type Timing = Pick<Definition, "schedule" | "timezone">;

function cronOf(schedule: string, timezone = "UTC"): Cron {
  return new Cron(schedule, { timezone, mode: "5-part" });
}

/** The first scheduled time after `after`, or null if there is no schedule. */
export function nextRunAt({ schedule, timezone }: Timing, after: number): number | null {
  return schedule ? (cronOf(schedule, timezone).nextRun(new Date(after))?.getTime() ?? null) : null;
}

/** The next `count` scheduled times. */
export function nextRunTimes(timing: Timing, after: number, count: number): number[] {
  const next = count > 0 ? nextRunAt(timing, after) : null;
  return next === null ? [] : [next, ...nextRunTimes(timing, next, count - 1)];
}

export function checkTimezone({ timezone }: Timing): void {
  try {
    if (timezone) new Intl.DateTimeFormat("en", { timeZone: timezone });
  } catch {
    throw new OperationError(
      "invalid_input",
      `timezone: there is no zone "${timezone}".`,
      suggest(timezone ?? "", Intl.supportedValuesOf("timeZone")),
    );
  }
}

/** Refuses a schedule that is no cron expression, never fires, or fires more often than the source allows. */
export function checkSchedule({ schedule, timezone }: Timing, now: number, leastMinutes = 1): void {
  if (!schedule) return;
  const invalid = (cause: string, next: string) => new OperationError("invalid_input", `schedule: ${cause}`, next);
  const example = 'Write five fields (minute, hour, day, month, weekday), such as "*/15 * * * *".';
  let times: number[];
  try {
    if (!/^(@\w+|\S+(\s+\S+){4})$/.test(schedule.trim())) throw new Error("it does not have five fields");
    times = cronOf(schedule, timezone)
      .nextRuns(leastMinutes > 1 ? 60 : 1, new Date(now))
      .map(Number);
  } catch (error) {
    throw invalid(
      `"${schedule}" is not a cron expression (${(error as Error).message.replace("CronPattern: ", "")}).`,
      example,
    );
  }
  if (times.length === 0) throw invalid(`"${schedule}" never comes round.`, example);
  if (times.some((time, index) => time - (times[index - 1] ?? 0) < leastMinutes * 60_000)) {
    throw invalid(
      "it would use up the source's allowance of requests.",
      `Run it every ${leastMinutes} minutes at most.`,
    );
  }
}
