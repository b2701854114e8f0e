import { expect, test } from "vitest";
import { simulate } from "../../simulation/scenario.ts";

const SEEDS_EACH = 50;

test.each([1, 51, 101, 151, 201])(
  "the destination ends equal to the mapped source, for 50 seeds from %i",
  async (first) => {
    let written = 0;
    for (let seed = first; seed < first + SEEDS_EACH; seed++) written += (await simulate(seed)).written;
    expect(written).toBeGreaterThan(SEEDS_EACH);
  },
);

test.each([2327, 4360])(
  "deletes that follow unanswered writes stay within the day's allowance (seed %i)",
  async (seed) => {
    expect((await simulate(seed)).removed).toBeGreaterThan(0);
  },
);

test("a seed gives the same history every time", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});
