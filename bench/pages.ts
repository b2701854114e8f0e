// How long the console's heaviest pages take, from the request to the last byte.
import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { createBrevoSimulator } from "../simulators/brevo/index.ts";
import { ownerCookie } from "../test/support/approver.ts";
import { serveOnLoopback } from "../test/support/loopback.ts";
import { type Figure, median, type Settings } from "./figures.ts";
import { openRig, type Rig } from "./rig.ts";

const SIZE = 10_000;

/** Copies the one run that there is, a minute apart. Running a sync that often would take longer than the whole bench. */
async function multiplyRun({ local }: Rig): Promise<void> {
  await local.halt();
  const file = globSync(join(local.state, "worker", "d1", "**", "*.sqlite")).find((path) => !path.includes("metadata"));
  const database = new DatabaseSync(file as string);
  database.exec(`with recursive n(i) as (select 1 union all select i + 1 from n where i < ${SIZE - 1})
    insert into runs (id, sync_id, status, counts, started_by, started_at, ended_at)
    select printf('run_%024x', i), sync_id, status, counts, started_by, started_at - i * 60000, ended_at - i * 60000
    from n, runs`);
  database.close();
  await local.start();
}

export async function pages({ repeats }: Settings): Promise<Figure[]> {
  await using rig = await openRig("plain", SIZE);
  await using held = new AsyncDisposableStack();
  const { local } = rig;
  const cookie = await ownerCookie(local);

  async function timed(name: string, path: string, expected: string): Promise<Figure> {
    const times: number[] = [];
    while (times.length < repeats) {
      const started = performance.now();
      const page = await (await fetch(new URL(path, local.url), { headers: { cookie } })).text();
      times.push(performance.now() - started);
      if (!page.includes(expected)) throw new Error(`${path} lacks "${expected}".`);
    }
    const detail = `first ${times[0]?.toFixed(0)}, slowest ${Math.max(...times).toFixed(0)}`;
    return { name: `${name}, ms`, value: Math.round(median(times)), target: 1000, detail };
  }

  // Half of the contacts exist under another name, so the page reads both systems.
  const brevo = createBrevoSimulator({ rateLimits: false });
  for (let row = 1; row <= SIZE; row += 2)
    brevo.addContact({ email: `user${row}@example.test`, attributes: { FIRSTNAME: "Old" } });
  const server = held.adopt(await serveOnLoopback(brevo.fetch), (each) => each.close());
  const config = { apiKey: brevo.apiKey, baseUrl: `${server.url}/v3` };
  await local.call("connections.create", { name: "brevo", connector: "brevo", config }, local.adminToken);
  const draft = await rig.save({
    destination: { connection: "brevo", stream: "contacts" },
    mapping: { email: "email", FIRSTNAME: "first_name", LASTNAME: "last_name" },
  });
  const { approvalUrl } = await local.call("syncs.dryRun", { sync: draft });
  const figures = [
    await timed("plan of 10,000 records", approvalUrl, "of 10,000;"),
    await timed("a search in that plan", `${approvalUrl}?search=user9999@`, "user9999@example.test"),
  ];

  const sync = await rig.approved();
  await rig.run(sync, 0);
  await multiplyRun(rig);
  return [
    ...figures,
    await timed("inbox, 10,000 runs", "/", draft),
    await timed("list of syncs, 10,000 runs", "/syncs", sync),
    await timed("one sync, 10,000 runs", `/syncs/${sync}`, "The last 30 runs"),
    await timed("last page of 10,000 runs", `/syncs/${sync}/runs?page=200`, "Succeeded"),
  ];
}
