/** int8, text, date, timestamp, numeric and uuid: the types that a page's columns are selected as. */
export const TEXT_TYPES = [20, 25, 1082, 1114, 1700, 2950];
const WINDOW_BYTES = 128;
/** V8 copies a shorter part of a string. A longer one stays a view, which halves the speed of `JSON.stringify`. */
const SHORT_BYTES = 12;

/**
 * Gives the driver a type that keeps values as the server's text. Each call that turns bytes into a string costs more
 * than the rest of a short cell, so within a row the short ASCII cells are cut from one string.
 */
export function textCells() {
  let window: { bytes: Buffer; start: number; text: string } | undefined;
  let inRows = false;

  function decode(bytes: Buffer, start: number, end: number): string {
    let high = !inRows || end - start > SHORT_BYTES ? 0x80 : 0;
    for (let at = start; at < end && high < 0x80; at++) high |= bytes[at] as number;
    if (high >= 0x80) return bytes.toString("utf8", start, end);
    if (window?.bytes !== bytes || start < window.start || end > window.start + window.text.length) {
      window = { bytes, start, text: bytes.toString("latin1", start, start + WINDOW_BYTES) };
    }
    return window.text.slice(start - window.start, end - window.start);
  }

  return {
    type: { from: TEXT_TYPES, parse: (text: string) => text, decode },
    /** Runs a query that calls `afterRow` after each row, since the driver may then reuse its buffer. */
    async reading<T>(query: (afterRow: () => void) => PromiseLike<T>): Promise<T> {
      inRows = true;
      try {
        return await query(() => {
          window = undefined;
        });
      } finally {
        [inRows, window] = [false, undefined];
      }
    },
  };
}
