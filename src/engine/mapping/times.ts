import { readTime, type WrittenTime } from "../../records/dates.ts";
import type { Entry } from "./entry.ts";
import { type Convert, type Refuse, Rejection } from "./rejection.ts";
import type { Zone } from "./zone.ts";

// Days that every year has. The 29th of February takes the long way.
const DAY = String.raw`\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)`;
const PLAIN_DATE = new RegExp(`^${DAY}$`);
const PLAIN_INSTANT = new RegExp(String.raw`^${DAY}T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?Z$`);
const LAST_INSTANT_MS = 253_402_214_400_000;
const EXCEL_DAYS_TO_1970 = 25_569;

/** The formats that give a time as a count, each with its way to epoch milliseconds. */
const COUNTS: Record<string, (count: number) => number> = {
  unix: (seconds) => Math.round(seconds * 1000),
  unix_ms: Math.round,
  excel: (days) => Math.round((days - EXCEL_DAYS_TO_1970) * 86_400) * 1000,
};

function written(value: unknown, format: Entry["format"], refuse: Refuse): WrittenTime | Rejection | null {
  if (typeof value !== "string" && typeof value !== "number") return refuse("invalid_date");
  let text = String(value).trim();
  if (text === "") return null;
  if (/^-?\d+(\.\d+)?$/.test(text)) {
    const instant = COUNTS[format ?? ""]?.(Number(text));
    if (instant === undefined) return refuse("ambiguous_date");
    if (Math.abs(instant) > LAST_INSTANT_MS) return refuse("invalid_date");
    // A spreadsheet counts days on the wall clock, so its times have no zone.
    text = new Date(instant).toISOString().slice(0, format === "excel" ? -1 : undefined);
  }
  const time = readTime(text, format === "DMY" || format === "MDY" ? format : undefined);
  return time === "ambiguous" ? refuse("ambiguous_date") : (time ?? refuse("invalid_date"));
}

/** Milliseconds always, and finer digits only where they are not zero: one instant has one spelling. */
function fractionOf(digits: string): string {
  let end = digits.length;
  while (end > 3 && digits[end - 1] === "0") end--;
  return digits.slice(0, end).padEnd(3, "0");
}

/** An instant falls on the day that it is in `zone`. A date, or a time with no zone, stays on its day. */
export function toDate(format: Entry["format"], zone: Zone, refuse: Refuse): Convert {
  const dayOf = (text: string) => {
    const instant = Date.parse(text);
    const offset = zone.offsetAt(instant);
    return (offset === 0 && text.endsWith("Z") ? text : new Date(instant + offset).toISOString()).slice(0, 10);
  };
  return (value) => {
    if (typeof value === "string" && PLAIN_DATE.test(value)) return value;
    if (typeof value === "string" && PLAIN_INSTANT.test(value)) return dayOf(value);
    const time = written(value, format, refuse);
    if (time === null || time instanceof Rejection) return time;
    return time.zone ? dayOf(`${time.date}T${time.time}${time.zone}`) : time.date;
  };
}

/** Gives UTC. A time with no zone is read in `zone`, and a date is its midnight there. */
export function toDatetime(format: Entry["format"], zone: Zone, refuse: Refuse): Convert {
  return (value) => {
    if (typeof value === "string" && PLAIN_INSTANT.test(value)) {
      return value.length === 24 ? value : `${value.slice(0, 19)}.${fractionOf(value.slice(20, -1))}Z`;
    }
    const parts = written(value, format, refuse);
    if (parts === null || parts instanceof Rejection) return parts;
    const { date, time = "00:00:00" } = parts;
    const stated = Date.parse(`${date}T${time.slice(0, 8)}${parts.zone ?? "Z"}`);
    const instant = parts.zone ? stated : zone.instantOf(stated);
    return `${new Date(instant).toISOString().slice(0, -4)}${fractionOf(time.slice(9))}Z`;
  };
}
