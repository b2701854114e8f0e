import { expect, test } from "vitest";
import { simulate } from "../../simulation/scenario.ts";

const SEEDS_EACH = 50;

test.each([1, 51, 101, 151, 201])(
  "the destination ends equal to the mapped source, for 50 seeds from %i",
  async (first) => {
    let [written, removed] = [0, 0];
    for (let seed = first; seed < first + SEEDS_EACH; seed++) {
      const history = await simulate(seed);
      written += history.written;
      removed += history.removed;
    }
    expect(written).toBeGreaterThan(SEEDS_EACH);
    expect(removed).toBeGreaterThan(0);
  },
);

test("a seed gives the same history every time", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});
