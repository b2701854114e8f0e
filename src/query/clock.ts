// Turns relative times into the values that conditions compare with.
import { type Zone, zoneOf } from "../engine/mapping/zone.ts";
import { invalidInput } from "../errors.ts";
import { readTime } from "../records/dates.ts";
import { meantTime, type RelativeTime, readRelativeTime } from "../records/relative-time.ts";
import type { FieldType } from "../records/values.ts";
import type { Condition } from "../records/where.ts";
import { DAY_MS, HOUR_MS, iso } from "../time.ts";

const FORMS = 'A relative time is "now" or "today", alone or with hours, days, weeks or months: h, d, w or mo.';

const isTime = (type: FieldType | undefined) => type === "date" || type === "datetime";
const isOrdering = ({ op }: Condition) => /^[lg]t/.test(op);

/** The one instant that all relative times of a query, a plan or a run are counted from. */
export class QueryClock {
  readonly now: number;
  /** Some condition has a relative time. */
  used = false;
  readonly #timezone: string;
  #zone: Zone | undefined;

  constructor(now: number, timezone = "UTC") {
    this.now = now;
    this.#timezone = timezone;
  }

  /** Where a field's type is unknown, only a comparison of order takes "now" for a time and not for a word. */
  resolve(condition: Condition, type: FieldType | undefined): Condition {
    if (type === "date" && condition.op !== "contains") {
      const dateOf = (value: unknown) => {
        const time = readRelativeTime(value);
        return time ? iso(this.#moment(time).wall).slice(0, 10) : value;
      };
      const { value } = condition;
      return value === undefined
        ? condition
        : { ...condition, value: Array.isArray(value) ? value.map(dateOf) : dateOf(value) };
    }
    const time = readRelativeTime(condition.value);
    if (!time || !isOrdering(condition) || !(type === "datetime" || type === "json" || !type)) return condition;
    const { instant, wall } = this.#moment(time);
    return { ...condition, value: iso(instant), wall: iso(wall) };
  }

  /** Hours are exact. Days, weeks and months are those of the calendar, so they keep the time of day. */
  #moment({ from, count, unit }: RelativeTime): { instant: number; wall: number } {
    this.used = true;
    this.#zone ??= zoneOf(this.#timezone);
    const { offsetAt, instantOf } = this.#zone;
    const present = this.now + offsetAt(this.now);
    const start = from === "today" ? Math.floor(present / DAY_MS) * DAY_MS : present;
    if (unit === "h" || count === 0) {
      const instant = (from === "today" ? instantOf(start) : this.now) + count * HOUR_MS;
      return { instant, wall: instant + offsetAt(instant) };
    }
    const wall = unit === "mo" ? addMonths(start, count) : start + count * (unit === "w" ? 7 : 1) * DAY_MS;
    return { instant: instantOf(wall), wall };
  }
}

/** A day that the month lacks becomes its last. */
function addMonths(time: number, months: number): number {
  const date = new Date(time);
  const day = date.getUTCDate();
  date.setUTCMonth(date.getUTCMonth() + months + 1, 0);
  return date.setUTCDate(Math.min(day, date.getUTCDate()));
}

/** Refuses a time that is spelled wrongly, or that would be compared as text. `path` is that of the condition. */
export function checkTime(condition: Condition, type: FieldType | undefined, path: string): void {
  const { field, op } = condition;
  if (op === "contains" || !(isTime(type) || isOrdering(condition))) return;
  for (const value of [condition.value].flat()) {
    if (typeof value !== "string" || readTime(value)) continue;
    if (!readRelativeTime(value)) {
      const speaksOfTime = /\b(now|today|yesterday|tomorrow|ago|current_\w+|(last|past) \w+)\b/i.test(value);
      const meant = meantTime(value);
      // In a field of another type, either sign alone could be ordinary text.
      const isAttempt = isTime(type) ? speaksOfTime || meant : speaksOfTime && meant;
      if (!isAttempt) continue;
      throw invalidInput(
        `${path}.value`,
        "this is not how a time is written.",
        `Write "${meant ?? "now-30d"}". ${FORMS}`,
      );
    }
    if (type && type !== "json" && !isTime(type)) {
      throw invalidInput(
        `${path}.value`,
        `"${field}" is a ${type}, and this value is a time.`,
        "Use a date or time field.",
      );
    }
    if (type === "datetime" && !isOrdering(condition)) {
      const next = 'For a whole day, use two conditions: gte "today" and lt "today+1d".';
      throw invalidInput(`${path}.op`, `"${field}" is a time, which ${op} would compare to the millisecond.`, next);
    }
  }
}
