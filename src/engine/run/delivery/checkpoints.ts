import type { Selection } from "../../../connectors/contract/source.ts";
import { type Cursor, moveCursor } from "../../../state/cursors.ts";
import { LeaseLost } from "../../object/lease.ts";
import { SLICE, type Slice } from "../slice.ts";
import type { Checkpoint } from "../state.ts";

/** The later of two checkpoints, with the counts of both. */
export function merge(earlier: Checkpoint | undefined, later: Checkpoint | undefined): Checkpoint | undefined {
  if (!earlier || !later) return later ?? earlier;
  return { ...later, read: earlier.read + later.read, unchanged: earlier.unchanged + later.unchanged };
}

/** Writes a scope's cursor in D1, if this is still the owner. */
export async function setCursor(slice: Slice, scope: string, value: string): Promise<void> {
  const cursor = slice.cursors.get(scope) as Cursor;
  if (!slice.owner.holds() || !(await moveCursor(slice.services, slice.fence, cursor, value))) throw new LeaseLost();
  slice.cursors.set(scope, { ...cursor, value, version: cursor.version + 1 });
  slice.used.cursorWrites++;
  slice.store.rowsWritten++;
}

/**
 * Moves the cursor to a checkpoint whose records are all in the ledger. After a write the version rises even if the
 * value stays, so that plans made before it are refused.
 */
export async function reach(slice: Slice, { scope, cursor, done, read, unchanged }: Checkpoint): Promise<void> {
  const { source, selections } = slice.pipeline;
  const restarts = done && !source.incremental(selections.get(scope) as Selection);
  const value = restarts ? (slice.starts[scope] as string) : cursor;
  const moves = value !== slice.cursors.get(scope)?.value;
  if (moves || read > unchanged) await setCursor(slice, scope, value);
  const { run, state } = slice;
  if (moves) slice.madeProgress();
  run.read += read;
  run.counts.unchanged += unchanged;
  const window = run.plan?.windows[scope];
  if (window) Object.assign(window, { cursor, left: Math.max(0, window.left - read) });
  if (done && run.phase.name === "scanning") run.phase.scopesDone.push(scope);
  if (!state.pass || state.pass.scopesDone.includes(scope)) return;
  state.pass.read += read;
  if (done) state.pass.scopesDone.push(scope);
}

/** Batches that finish within this time of a cursor write share the next one. A crash re-reads them, and sends nothing. */
const WRITE_GAP_MS = 250;

/** Follows the checkpoints with one D1 write at a time, so that writes neither queue up nor hold back requests. */
export class CursorFollower {
  readonly #slice: Slice;
  readonly #closing = Promise.withResolvers<void>();
  #target: Checkpoint | undefined;
  #following: Promise<void> | undefined;
  #error: unknown;

  constructor(slice: Slice) {
    this.#slice = slice;
  }

  follow(checkpoint: Checkpoint | undefined): void {
    this.#target = merge(this.#target, checkpoint);
    if (this.#target && !this.broken) this.#following ??= this.#write();
  }

  get broken(): boolean {
    return this.#error !== undefined;
  }

  async close(): Promise<void> {
    this.#closing.resolve();
    await this.#following;
    if (this.broken) throw this.#error;
  }

  async #write(): Promise<void> {
    const slice = this.#slice;
    try {
      for (let target = this.#target; target; target = this.#target) {
        this.#target = undefined;
        await reach(slice, target);
        const gap =
          slice.used.cursorWrites < SLICE.cursorWrites && !target.done ? [slice.services.sleep(WRITE_GAP_MS)] : [];
        await Promise.race([this.#closing.promise, ...gap]);
      }
    } catch (error) {
      this.#error = error;
    }
    this.#following = undefined;
  }
}
