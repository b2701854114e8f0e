// npm run simulate -- [seeds] [first seed]
import { simulate } from "./scenario.ts";

const [count = 10_000, first = 1] = process.argv.slice(2).map(Number);
const totals = { runs: 0, written: 0, removed: 0 };
const failed = [];
for (let seed = first; seed < first + count; seed++) {
  try {
    for (const [name, value] of Object.entries(await simulate(seed))) totals[name] += value;
  } catch (error) {
    failed.push(seed);
    console.error(`Seed ${seed} failed.`, ...(error.actual ? [error.message.split("\n")[0], error.actual] : [error]));
  }
}
console.log(`${count - failed.length} passed, ${failed.length} failed`);
console.log(`${totals.runs} runs wrote ${totals.written} records and deleted ${totals.removed}.`);
process.exitCode = failed.length > 0 ? 1 : 0;
