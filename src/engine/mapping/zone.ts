import { OperationError } from "../../errors.ts";
import { DAY_MS } from "../../time.ts";

const KEPT_DAYS = 50_000;

export interface Zone {
  /** Set while a mapping is compiled, by any entry whose result can depend on the zone. */
  used?: boolean;
  /** Milliseconds that the zone's clocks are ahead of UTC at an instant. */
  offsetAt(instant: number): number;
  /** The instant at which the zone's clocks show `wall`. An hour that they show twice is taken the first time. */
  instantOf(wall: number): number;
}

export function zoneOf(timeZone: string): Zone {
  if (timeZone === "UTC") return { offsetAt: () => 0, instantOf: (wall) => wall };
  const format = offsetFormat(timeZone);
  const ask = (instant: number) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant)) ?? [];
    return (sign === "-" ? -1000 : 1000) * (+hours * 3600 + +minutes * 60 + +seconds);
  };
  // Intl takes microseconds a call, so it is asked once a day, and for each value only on a day when clocks change.
  const midnights = new Map<number, number>();
  const atMidnight = (day: number) => {
    if (midnights.size > KEPT_DAYS) midnights.clear();
    const offset = midnights.get(day) ?? ask(day * DAY_MS);
    midnights.set(day, offset);
    return offset;
  };
  const offsetAt = (instant: number) => {
    const day = Math.floor(instant / DAY_MS);
    const offset = atMidnight(day);
    return offset === atMidnight(day + 1) ? offset : ask(instant);
  };
  return {
    offsetAt,
    instantOf(wall) {
      const [before, after] = [offsetAt(wall - DAY_MS), offsetAt(wall + DAY_MS)];
      const changed = before !== after && offsetAt(wall - before) !== before && offsetAt(wall - after) === after;
      return wall - (changed ? after : before);
    },
  };
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    const next = "Use an IANA name, such as Europe/Paris.";
    throw new OperationError("invalid_input", `timezone: there is no time zone "${timeZone}".`, next);
  }
}
