import { OperationError } from "../errors.ts";

const MAX_RECORDS = 1_000_000;
const MAX_PAGES = 1_000;
const MAX_MS = 120_000;
/** A quarter of an isolate's memory, which other requests share. */
const MAX_MEMORY_BYTES = 32 * 1024 * 1024;
/** The clock stands still while a join multiplies rows, so they are counted. */
const MAX_ROWS = 3_000_000;
/** What the engine spends on a map's entry or an object's member, beyond its text. */
const ENTRY_BYTES = 48;

const NARROW = "Narrow it with a where that the provider can apply, such as a range of dates or ids, and ask in parts.";

/** What one query has used. Passing any bound ends it with `limit_exceeded`, so no partial number is ever given. */
export class Bounds {
  scanned = 0;
  readonly #now: () => number;
  readonly #deadline: number;
  #pages = 0;
  #memoryBytes = 0;
  #rows = 0;

  constructor(now: () => number) {
    this.#now = now;
    this.#deadline = now() + MAX_MS;
  }

  beforePage(source: string): void {
    if (++this.#pages > MAX_PAGES) refuse(`needs more than 1,000 requests, and was still reading ${source}`, NARROW);
    if (this.#now() > this.#deadline) refuse(`takes more than two minutes, and was still reading ${source}`, NARROW);
  }

  afterPage(source: string, records: number): void {
    this.scanned += records;
    if (this.scanned > MAX_RECORDS)
      refuse(`reads more than 1,000,000 records, and was still reading ${source}`, NARROW);
  }

  countRow(): void {
    if (++this.#rows > MAX_ROWS)
      refuse("joins into more than 3,000,000 rows", "Join on a field that is unique on one side.");
  }

  /** Records that `bytes` more are in memory, or fewer if it is negative. */
  allocate(bytes: number, next: string): void {
    this.#memoryBytes += bytes;
    if (this.#memoryBytes > MAX_MEMORY_BYTES) refuse("would hold more than 32 MB", next);
  }
}

/** About what it takes to keep a value. */
export function bytesOf(value: unknown): number {
  if (typeof value === "string") return ENTRY_BYTES + value.length;
  if (typeof value !== "object" || value === null) return 16;
  return Object.values(value).reduce((sum: number, item) => sum + bytesOf(item), ENTRY_BYTES);
}

function refuse(what: string, next: string): never {
  throw new OperationError("limit_exceeded", `This query ${what}.`, next);
}
