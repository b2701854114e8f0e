// The scenarios that are timed against the floor.
import { deepEqual, equal } from "node:assert/strict";
import { type Figure, race, type Settings } from "./figures.ts";
import { openRig, type Rig } from "./rig.ts";
import type { TableName } from "./tables.ts";

const DRY_RUN_ROWS = 10_000;

export function firstSync(
  name: string,
  target: number,
  { table = "plain" as TableName, delayMs = 0, mode = "upsert" },
) {
  return async (settings: Settings): Promise<Figure[]> => {
    await using rig = await openRig(table, settings.rows);
    const figure = await race(name, target, settings, async () => {
      const sync = await rig.approved({ mode });
      return {
        floor: () => rig.floor(delayMs),
        ours: () => rig.run(sync, delayMs),
        verify: (ours, floor) => deepEqual([ours.rows, ours.bytes], [settings.rows, floor.bytes]),
        after: () => rig.local.call("syncs.delete", { sync }, rig.local.adminToken),
      };
    });
    return [figure];
  };
}

async function delivered(rig: Rig, changes?: object): Promise<string> {
  const sync = await rig.approved(changes);
  await rig.run(sync, 0);
  return sync;
}

/** Each round changes another hundredth of the rows. With `touched`, all the others get a new timestamp too. */
export function changedRows(name: string, target: number, { touched = false }) {
  return async (settings: Settings): Promise<Figure[]> => {
    await using rig = await openRig("plain", settings.rows);
    const sync = await delivered(rig);
    const figure = await race(name, target, settings, async (round) => {
      const changes = `id % 100 = ${round % 100}`;
      const [{ since, count }] = await rig.sql.unsafe<[{ since: string; count: number }]>(
        `select max(updated_at)::text as since, count(*) filter (where ${changes})::int as count from customers`,
      );
      await rig.sql.unsafe(`update customers set updated_at = now(), total_spent = total_spent + (${changes})::int
        where ${touched ? "true" : changes}`);
      await rig.sql.unsafe("vacuum analyze customers");
      return {
        floor: () => rig.floor(50, { since }),
        ours: () => rig.run(sync, 50),
        verify: (ours, floor) => deepEqual([ours.rows, floor.rows], [count, touched ? settings.rows : count]),
      };
    });
    return [figure];
  };
}

/** The floor sends every row again, and is told which were deleted. The Worker has to find that out. */
export async function mirrorPass(settings: Settings): Promise<Figure[]> {
  await using rig = await openRig("plain", settings.rows);
  const sync = await delivered(rig, { mode: "mirror" });
  const figure = await race("mirror, full pass, 0.1% deleted", 3, settings, async (round) => {
    const gone = await rig.sql<{ email: string }[]>`delete from customers where id % 1000 = ${round} returning email`;
    const deletes = gone.map(({ email }) => email);
    await rig.sql.unsafe("vacuum analyze customers");
    return {
      floor: () => rig.floor(0, { deletes }),
      ours: () => rig.run(sync, 0, { full: true }),
      verify: (ours) => deepEqual([ours.rows, ours.deletes], [0, deletes.length]),
    };
  });
  return [figure];
}

export async function idlePass(settings: Settings): Promise<Figure[]> {
  await using rig = await openRig("plain", settings.rows);
  const sync = await delivered(rig);
  const figure = await race("a full pass that finds no change", 0.5, settings, async () => ({
    floor: () => rig.floor(0),
    ours: () => rig.run(sync, 0, { full: true }),
    verify: (ours) => equal(ours.rows, 0),
  }));
  return [figure];
}

export async function dryRun(settings: Settings): Promise<Figure[]> {
  await using rig = await openRig("plain", DRY_RUN_ROWS);
  const figure = await race("dry run of 10,000, instant sink", 2, settings, async () => {
    const sync = await rig.save();
    return {
      floor: () => rig.floor(0),
      async ours() {
        const traffic = rig.sink.reset(0);
        const started = performance.now();
        const plan = await rig.local.call("syncs.dryRun", { sync });
        equal(plan.counts.insert, DRY_RUN_ROWS);
        return { ...traffic, seconds: (performance.now() - started) / 1000 };
      },
      verify: (ours) => equal(ours.rows, 0),
    };
  });
  return [figure];
}
