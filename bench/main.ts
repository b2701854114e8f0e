// `npm run bench`: the built Worker beside a stateless floor. docs/performance.md has the method.

import { availableParallelism, cpus, loadavg } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { number } from "../src/wording.ts";
import { crowd } from "./crowd.ts";
import type { Figure, Settings } from "./figures.ts";
import { cost, heap, startUp, undo } from "./footprint.ts";
import { lookups, passBytes } from "./lookups.ts";
import { memory } from "./memory.ts";
import { models } from "./models.ts";
import { pages } from "./pages.ts";
import { profiler } from "./profile.ts";
import { changedRows, dryRun, firstSync, idlePass, mirrorPass } from "./races.ts";
import { transports } from "./transports.ts";

type Scenario = (settings: Settings) => Promise<Figure[]>;

const bySize: Record<string, Scenario> = {
  first: firstSync("first sync, instant sink", 1.5, {}),
  slow: firstSync("first sync, sink at 50 ms", 1.1, { delayMs: 50 }),
  touched: changedRows("every row touched, 1% changed, 50 ms", 0.18, { touched: true }),
  idle: idlePass,
  changed: changedRows("1% changed, 50 ms", 2, {}),
  uuid: firstSync("random UUID keys", 2, { table: "uuid" }),
  wide: firstSync("60 columns", 3, { table: "wide" }),
  templates: firstSync("templates and phone numbers", 2.2, { table: "templates" }),
  mirror: firstSync("mirror, first sync", 3, { mode: "mirror" }),
  deletes: mirrorPass,
  lookups,
  bytes: passBytes,
  cost,
  heap,
  undo,
  models,
};

const once: Record<string, Scenario> = {
  "dry-run": dryRun,
  crowd,
  memory,
  pages,
  transports,
  startup: startUp,
  // It prints a table of its own.
  mcp: () => import("./mcp/main.ts").then(() => []),
};

function count(text: string): number {
  if (Number.isInteger(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

const names = [...Object.keys(bySize), ...Object.keys(once)];
const options = new Command("npm run bench --")
  .addOption(new Option("--only <scenario...>", "the scenarios to run").choices(names).default(names, "all"))
  .option("--rows <count,...>", "the table's sizes", (text) => text.split(",").map(count), [100_000, 1_000_000])
  .option("--repeats <count>", "rounds for each median", count, 5)
  .option("--syncs <count>", "how many syncs the crowd has", count, 200)
  .option("--profile <directory>", "save a CPU profile of each timed scenario; this slows the Worker")
  .parse()
  .opts<{ only: string[]; rows: number[]; repeats: number; syncs: number; profile?: string }>();
const profile = options.profile ? await profiler(options.profile) : undefined;

function print({ name, value, target, detail = "" }: Figure): void {
  const verdict = target === undefined ? "" : `${value <= target ? "within" : "MISSES"} ${target}`;
  console.log(`${name.padEnd(44)}${Number(value.toFixed(3)).toString().padStart(9)}  ${verdict.padEnd(13)}${detail}`);
}

/** Gives the Worker's time in each scenario that has one. */
async function measure(heading: string, scenarios: Record<string, Scenario>, rows: number) {
  const times = new Map<string, number>();
  const chosen = Object.entries(scenarios).filter(([name]) => options.only.includes(name));
  if (chosen.length > 0) console.log(`\n${heading}`);
  for (const [name, scenario] of chosen) {
    for (const figure of await scenario({ ...options, rows, profile })) {
      print(figure);
      if (figure.seconds) times.set(name, figure.seconds);
    }
  }
  return times;
}

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0]}, Node ${process.version}`);
console.log(`A timed figure is a multiple of the floor's time: the median of ${options.repeats} rounds.`);
const firstTimes = new Map<number, number | undefined>();
for (const rows of options.rows) {
  const [time, tenth] = [(await measure(`${number(rows)} rows`, bySize, rows)).get("first"), firstTimes.get(rows / 10)];
  firstTimes.set(rows, time);
  if (time && tenth) print({ name: "first sync, against a tenth of the rows", value: time / tenth, target: 12 });
}
await measure("At any size", once, 0);
