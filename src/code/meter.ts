import { OperationError } from "../errors.ts";

const WORK_MS = 2_000;
/**
 * Cloudflare's clock stands still while code computes, so there work is counted instead. The engine reports a tick
 * for every 10,000 jumps and calls, which takes ordinary code about a millisecond.
 */
const MAX_TICKS = 2_000;
const ITEMS_A_TICK = 100_000;

const PAGE_BYTES = 65_536;
const START_MB = 16;
const MAX_MB = 48;

/** The time and memory of one run. */
export class Meter {
  /** The engine's own memory limit does not hold in this build; a maximum on its whole memory does. */
  readonly memory = new WebAssembly.Memory({ initial: pages(START_MB), maximum: pages(MAX_MB) });
  readonly #now: () => number;
  #ticks = 0;
  #workedMs = 0;
  #since: number | undefined;
  #memorySpent = false;

  constructor(now: () => number) {
    this.#now = now;
    const grow = this.memory.grow.bind(this.memory);
    // The allocator asks for a large amount first and then for less, so only its last request shows whether memory ran
    // out.
    this.memory.grow = (delta) => {
      this.#memorySpent = true;
      const before = grow(delta);
      this.#memorySpent = false;
      return before;
    };
  }

  /** Runs synchronous work against the clock, and throws if it passed a limit. */
  run<T>(work: () => T): T {
    const since = this.#now();
    this.#since = since;
    try {
      const result = work();
      if (!this.#spent()) return result;
    } catch (error) {
      if (!this.#spent()) throw error;
    } finally {
      this.#workedMs += this.#now() - since;
      this.#since = undefined;
    }
    const next =
      "Do less in the code: data.query filters, joins and counts on the server, and a Set finds faster than a list.";
    const what = this.#memorySpent ? `${MAX_MB} MB of memory` : "two seconds of synchronous work";
    throw new OperationError("limit_exceeded", `The code took more than ${what}.`, next);
  }

  /** Whether the code may go on. */
  tick(): boolean {
    return this.spend(ITEMS_A_TICK);
  }

  /** Charges for a built-in's pass over this many items, and returns whether the code may continue. */
  spend(items: number): boolean {
    this.#ticks += items / ITEMS_A_TICK;
    return !this.#spent();
  }

  #spent(): boolean {
    const ms = this.#workedMs + (this.#since === undefined ? 0 : this.#now() - this.#since);
    return this.#memorySpent || (ms > 0 ? ms > WORK_MS : this.#ticks > MAX_TICKS);
  }
}

function pages(megabytes: number): number {
  return (megabytes * 1024 * 1024) / PAGE_BYTES;
}
