// Times are kept as epoch milliseconds, and shown as ISO 8601 strings.

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

export const iso = (time: number) => new Date(time).toISOString();
export const isoIf = (time: number | null | undefined) => (time == null ? undefined : iso(time));
