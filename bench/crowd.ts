// Many syncs fall due on one tick, while an MCP client keeps calling.
import { equal } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { connectV2 } from "../test/support/mcp-clients.ts";
import { type Figure, median, type Settings } from "./figures.ts";
import { openRig } from "./rig.ts";

const ROWS = 1000;
const PATIENCE_MS = 300_000;

export async function crowd({ syncs }: Settings): Promise<Figure[]> {
  await using rig = await openRig("plain", ROWS);
  for (let count = 0; count < syncs; count++) await rig.run(await rig.approved({ schedule: "* * * * *" }), 0);
  await rig.sql`update customers set updated_at = now(), orders_count = orders_count + 1`;
  const client = await connectV2(rig.local);
  const traffic = rig.sink.reset(50);
  const succeeded = () => rig.local.logs().match(/"event":"run".*"outcome":"succeeded"/g)?.length ?? 0;
  const before = succeeded();

  const started = performance.now();
  const tick = rig.local.tick(Date.now() + 60_000);
  const waits: number[] = [];
  while (succeeded() - before < syncs && performance.now() - started < PATIENCE_MS) {
    const asked = performance.now();
    await client.call("connections_list");
    waits.push(performance.now() - asked);
    await sleep(50);
  }
  const seconds = (performance.now() - started) / 1000;
  await tick;
  await client.close();
  const unfinished = syncs - (succeeded() - before);
  if (unfinished === 0) equal(traffic.rows, syncs * ROWS);
  return [
    {
      name: `unfinished of ${syncs} syncs due on one tick`,
      value: unfinished,
      target: 0,
      detail: `${ROWS} changed rows each, sink at 50 ms; ${seconds.toFixed(1)} s`,
    },
    {
      name: "slowest MCP call meanwhile, in ms",
      value: Math.max(...waits),
      detail: `${waits.length} calls, all answered; median ${median(waits).toFixed(0)} ms`,
    },
  ];
}
