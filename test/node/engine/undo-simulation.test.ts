import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { simulateUndo } from "../../simulation/undo.ts";

const SEEDS = Number(process.env.UNDO_SEEDS ?? 150);

test("a run and its undo leave the destination as it was, whatever faults hit either", async () => {
  const tested = { changed: 0, crashed: 0, repeated: 0 };
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { before, changed, after, undos, faults, setup } = await simulateUndo(seed);
    expect(after, `seed ${seed}: ${JSON.stringify(setup)}`).toEqual(before);
    if (isDeepStrictEqual(changed, before)) continue;
    tested.changed++;
    if (faults.some(({ kind }) => String(kind).startsWith("crash"))) tested.crashed++;
    if (undos > 1) tested.repeated++;
  }
  expect([tested.changed > 0.8 * SEEDS, tested.crashed > 0.15 * SEEDS, tested.repeated > 0]).toEqual([
    true,
    true,
    true,
  ]);
}, 600_000);
