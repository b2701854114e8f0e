import type { Kind } from "./columns.ts";

interface Lookback {
  /** No value above this has been written yet by a correct clock. */
  present?: string;
  /** One overlap below the floor, where a pass starts. */
  below(floor: string): string;
}

const UTC_NOW = "(now() at time zone 'UTC')";
/** A thousand steps of a sequence, or half an hour of Unix time in any unit. */
const stepBack = (floor: string) => `${floor}::numeric - greatest(1000, abs(${floor}::numeric) / 1000000)`;
const counter: Lookback = { below: (floor) => `greatest(${stepBack(floor)}, ${-(2n ** 63n)})::int8` };

/** Zones span 26 hours, from UTC-12 to UTC+14, and a zone-less value may have been written in any of them. */
export const lookbacks: Partial<Record<Kind, Lookback>> = {
  instant: { present: "now()", below: (floor) => `${floor} - interval '15 minutes'` },
  timestamp: { present: `${UTC_NOW} + interval '14 hours'`, below: (floor) => `${floor} - interval '26:15:00'` },
  date: { present: `${UTC_NOW}::date + 1`, below: (floor) => `${floor} - 2` },
  integer: counter,
  bigint: counter,
  decimal: { below: stepBack },
};
