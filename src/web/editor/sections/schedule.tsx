import { checkSchedule, checkTimezone, nextRunTimes } from "../../../engine/definition/schedule.ts";
import { OperationError } from "../../../errors.ts";
import { ErrorNotice } from "../../design/parts.tsx";
import { Text } from "../../design/value.tsx";
import { useNow } from "../../page-context.ts";
import { scheduleText } from "../../syncs/definition-text.ts";
import { Menu, SectionCard, TextBox, useEditor } from "../controls.tsx";
import type { ScheduleForm } from "../form/schedule.ts";
import { problemOf } from "../problems.ts";

const TIMES_SHOWN = 3;

const repeats: [string, string][] = [
  ["manual", "Only when started"],
  ["5", "Every 5 minutes"],
  ["15", "Every 15 minutes"],
  ["30", "Every 30 minutes"],
  ["hourly", "Every hour"],
  ["daily", "Every day"],
  ["weekly", "Every week"],
  ["once", "Once, and then it retires"],
];

const weekdays = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"].map(
  (day, index) => [String((index + 1) % 7), day] as const,
);

export function ScheduleSection({ form }: { form: ScheduleForm }) {
  const repeat = form.repeat.text;
  const zones = Intl.supportedValuesOf("timeZone").map((zone) => [zone, zone.replaceAll("_", " ")] as const);
  return (
    <SectionCard id="schedule">
      <div class="controls">
        <Menu
          input={form.repeat}
          label="Run it"
          choices={repeat === "custom" ? [...repeats, [repeat, "As written below"]] : repeats}
        />
        {repeat === "weekly" && <Menu input={form.weekday} label="On" choices={weekdays} />}
        {(repeat === "daily" || repeat === "weekly") && <TextBox input={form.time} label="At" type="time" />}
        <Menu input={form.timezone} label="Time zone" choices={[["", "UTC"], ...zones]} />
      </div>
      <NextTimes />
      <details id="cron" open={repeat === "custom"}>
        <summary>Another schedule</summary>
        <TextBox
          input={form.cron}
          label="As a cron expression"
          hint="Minute, hour, day, month and weekday. 0 9 * * 1-5 is 09:00 on working days."
        />
      </details>
    </SectionCard>
  );
}

function NextTimes() {
  const [{ working }, now] = [useEditor(), useNow()];
  try {
    checkTimezone(working);
    checkSchedule(working, now);
  } catch (error) {
    if (!(error instanceof OperationError)) throw error;
    return <ErrorNotice error={problemOf(error)} />;
  }
  if (!working.schedule) return null;
  const clock = new Intl.DateTimeFormat("en-GB", {
    dateStyle: "full",
    timeStyle: "short",
    timeZone: working.timezone || "UTC",
  });
  return (
    <div id="next-times" class="stack tight">
      <p>
        <Text text={scheduleText(working)} />. The next times, once it is on:
      </p>
      <ul class="muted">
        {nextRunTimes(working, now, TIMES_SHOWN).map((time) => (
          <li>{clock.format(time)}</li>
        ))}
      </ul>
    </div>
  );
}
