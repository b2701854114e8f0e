// `npm run eval`: what tasks cost an agent, in calls and tokens. docs/evaluation.md has the method.
import { Command } from "commander";
import { z } from "zod";
import { ENCODING } from "./agent.ts";
import { costTable, type Result, summaryTable } from "./report.ts";
import { attempt, ways } from "./task.ts";
import { tasksFor } from "./tasks/all.ts";
import { openWorld } from "./world.ts";

const command = new Command("npm run eval --")
  .option("--customers <count>", "the shop's size, from 300 to 10,000", "5000")
  .option("--only <text>", "only the tasks with this in their name", "")
  .option("--trace", "print each call, its tokens and the start of its result")
  .parse();
const { customers, only, trace } = command.opts<{ customers: string; only: string; trace?: true }>();
const size =
  z.int().min(300).max(10_000).safeParse(Number(customers)).data ??
  command.error("--customers takes a whole number from 300 to 10000.");

const world = await openWorld(size);
// The Worker is a process of its own, which Ctrl-C would leave running.
process.once("SIGINT", () => world.close().then(() => process.exit(130)));
try {
  const { shop, brevo } = world;
  console.log(`${size} customers, ${shop.orders.length} orders, ${brevo.contacts().length} contacts.`);
  const tasks = tasksFor(world).filter(({ name }) => name.toLowerCase().includes(only.toLowerCase()));
  if (tasks.length === 0) throw new Error(`No task has "${only}" in its name.`);
  const results: Result[] = [];
  for (const task of tasks) {
    console.error(`${task.name}: ${task.request}`);
    const costs: Partial<Result["costs"]> = {};
    for (const way of ways.filter((each) => task.solvers[each])) {
      if (trace) console.error(`  ${way}`);
      costs[way] = await attempt(world, task, way, trace && console.error);
    }
    results.push({ task, costs } as Result);
  }
  console.log(`\nEvery result was right. The solvers are scripts, not models. Tokens in ${ENCODING}, and (calls):\n`);
  console.log(costTable(results));
  if (!only) console.log(`\n${summaryTable(results)}`);
} finally {
  await world.close();
}
