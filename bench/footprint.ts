// What the Worker uses: rows written, heap, and CPU at start-up.
import { equal, ok } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packageRoot } from "../src/cli/paths.ts";
import { quietWrangler, wranglerScript } from "../src/cli/wrangler.ts";
import { type Figure, median, type Settings } from "./figures.ts";
import { selfTimes } from "./profile.ts";
import { openRig } from "./rig.ts";

// https://developers.cloudflare.com/durable-objects/platform/pricing/
const DOLLARS_A_MILLION_ROWS = 1;
const DOLLARS_AN_OBJECT_SECOND = (0.128 * 12.5) / 1e6;

export async function cost({ rows }: Settings): Promise<Figure[]> {
  await using rig = await openRig("plain", rows);
  const sync = await rig.approved();
  const first = await rig.run(sync, 50);
  const idle = await rig.run(sync, 50);
  equal(idle.rows, 0);
  const perRecord = (await rig.rowsWritten(first.runId)) / first.rows;
  const duration = ((first.seconds * 1e6) / first.rows) * DOLLARS_AN_OBJECT_SECOND;
  return [
    { name: "rows written per record delivered", value: perRecord, target: 0.02 },
    { name: "rows written by a run that finds nothing", value: await rig.rowsWritten(idle.runId), target: 9 },
    {
      name: "dollars per million records",
      value: perRecord * DOLLARS_A_MILLION_ROWS + duration,
      detail: "rows written and the object's duration at list price, sink at 50 ms",
    },
  ];
}

/** With `--trace-gc`, V8 prints the heap's size in MB before and after each collection. */
export function heapOf(log: string) {
  const collections = [...log.matchAll(/(Scavenge|Mark-Compact).*? ([\d.]+) \([\d.]+\) -> ([\d.]+) /g)];
  ok(collections.length > 0, "V8 reported no collection.");
  const most = (sizes: number[]) => sizes.reduce((a, b) => Math.max(a, b), 0);
  const live = most(collections.filter(([, kind]) => kind === "Mark-Compact").map(([, , , after]) => Number(after)));
  return { live, peak: most(collections.map(([, , used]) => Number(used))) };
}

/** V8 gets half of production's limit, and dies past it. */
const LIMITED_HEAP = { MINIFLARE_WORKERD_V8_FLAGS: "--trace-gc --max-heap-size=64" };

function heapFigure(of: string, log: string): Figure {
  const { live, peak } = heapOf(log);
  return {
    name: `peak heap in MB, ${of}`,
    value: peak,
    target: 64,
    detail: `garbage included; ${live > 0 ? `at most ${live} MB after a full collection` : "no full collection ran"}`,
  };
}

export async function heap({ rows }: Settings): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const table of ["plain", "wide"] as const) {
    await using rig = await openRig(table, rows, LIMITED_HEAP);
    const sync = await rig.approved();
    const before = rig.local.logs().length;
    await rig.run(sync, 50);
    await rig.run(sync, 50, { full: true });
    figures.push(heapFigure(`${table} table`, rig.local.logs().slice(before)));
  }
  return figures;
}

/** Overwrites every row of a table, once without and once with `undoDays`, and undoes the second. */
export async function undo({ rows }: Settings): Promise<Figure[]> {
  await using rig = await openRig("plain", rows, LIMITED_HEAP);
  const { sql, local } = rig;
  async function overwrite(stream: string, undoDays?: number) {
    await sql.unsafe(`create table ${stream} as
        select id, 'Old ' || id as first_name, md5(id::text) as last_name, 0.5::numeric(12,2) as total_spent from customers;
      alter table ${stream} add primary key (id); analyze ${stream}`);
    const destination = { connection: "shop", stream, matchOn: "id" };
    const mapping = { id: "id", first_name: "first_name", last_name: "last_name", total_spent: "total_spent" };
    const sync = await rig.approved({ destination, mapping, undoDays });
    const run = await rig.follow("syncs.run", { sync });
    return { ...run, sync, rowsWritten: await rig.rowsWritten(run.runId) };
  }
  const plain = await overwrite("overwritten");
  const start = local.logs().length;
  const kept = await overwrite("undone", 7);
  const middle = local.logs().length;
  const planStarted = performance.now();
  const { planId, approvalUrl } = await local.call("syncs.dryRun", { sync: kept.sync, undo: kept.runId });
  const planSeconds = (performance.now() - planStarted) / 1000;
  await rig.approve(approvalUrl);
  const undone = await rig.follow("syncs.apply", { planId });
  equal(undone.counts.update, rows);
  const restored = await sql`select count(*)::int from undone
    where first_name = 'Old ' || id and last_name = md5(id::text) and total_spent = 0.5`;
  equal(restored[0]?.count, rows);
  return [
    heapFigure("keeping old values", local.logs().slice(start, middle)),
    heapFigure("undo", local.logs().slice(middle)),
    {
      name: "seconds to overwrite, keeping old values",
      value: kept.seconds,
      detail: `${plain.seconds.toFixed(2)} s without`,
    },
    { name: "seconds to undo", value: undone.seconds, detail: `its plan took ${planSeconds.toFixed(2)} s` },
    {
      name: "rows written to keep 100 records",
      value: ((kept.rowsWritten - plain.rowsWritten) * 100) / rows,
      target: 1,
      detail: `the run wrote ${kept.rowsWritten} rows, and ${plain.rowsWritten} without; the undo ${await rig.rowsWritten(undone.runId)}`,
    },
  ];
}

export async function startUp({ repeats }: Settings): Promise<Figure[]> {
  using directory = mkdtempDisposableSync(join(tmpdir(), "countersign-bench-"));
  const file = join(directory.path, "startup.cpuprofile");
  const times = Array.from({ length: repeats }, () => {
    const command = [
      wranglerScript(),
      "check",
      "startup",
      "--args=dist/worker/worker.js --no-bundle",
      "--outfile",
      file,
    ];
    execFileSync(process.execPath, command, { cwd: packageRoot, env: { ...process.env, ...quietWrangler } });
    return selfTimes(JSON.parse(readFileSync(file, "utf8"))).reduce((sum, [, ms]) => sum + ms, 0);
  });
  return [{ name: "start-up CPU in ms", value: median(times), target: 100, detail: "wrangler check startup" }];
}
