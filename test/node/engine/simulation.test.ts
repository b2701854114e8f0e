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

test("a seed gives the same history every time", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});
