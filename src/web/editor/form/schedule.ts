import type { Working } from "../working.ts";
import { optionalText, text } from "./codecs.ts";
import type { Place } from "./place.ts";

const INTERVALS = new Map([
  ["5", "*/5 * * * *"],
  ["15", "*/15 * * * *"],
  ["30", "*/30 * * * *"],
  ["hourly", "0 * * * *"],
]);

/** How often it runs, and for a daily or weekly schedule when. Any other is `custom`. */
function timingOf({ schedule, once }: Working) {
  const usual = { time: "06:00", weekday: "1" };
  if (!schedule) return { ...usual, repeat: once ? "once" : "manual" };
  const [, minute, hour, day] = /^([1-5]?\d) (1?\d|2[0-3]) \* \* ([0-6*])$/.exec(schedule) ?? [];
  if (!minute || !hour || !day)
    return { ...usual, repeat: [...INTERVALS].find(([, cron]) => cron === schedule)?.[0] ?? "custom" };
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  return day === "*" ? { ...usual, time, repeat: "daily" } : { time, weekday: day, repeat: "weekly" };
}

function cronOf(repeat: string, time: string, weekday: string): string | undefined {
  if (repeat !== "daily" && repeat !== "weekly") return INTERVALS.get(repeat);
  const [hour = 0, minute = 0] = time.split(":").map(Number);
  return `${minute} ${hour} * * ${repeat === "daily" ? "*" : weekday}`;
}

export function scheduleForm(place: Place, before: Working) {
  const shown = timingOf(before);
  const repeat = place.input("repeat", shown.repeat, text);
  const time = place.input("time", shown.time, text);
  const weekday = place.input("weekday", shown.weekday, text);
  const cron = place.input("cron", before.schedule, { ...optionalText, read: (typed) => typed.trim() || undefined });
  const timezone = place.input("timezone", before.timezone, optionalText);
  const isChosen = !cron.edited && repeat.value !== "custom" && [repeat, time, weekday].some(({ edited }) => edited);
  const schedule = isChosen ? cronOf(repeat.value, time.value || shown.time, weekday.value) : cron.value;
  const once = repeat.edited || cron.edited ? (repeat.value === "once" && !schedule) || undefined : before.once;
  const parts = { schedule: { value: schedule }, once: { value: once }, timezone };
  return { repeat, time, weekday, cron, timezone, parts };
}
export type ScheduleForm = ReturnType<typeof scheduleForm>;
