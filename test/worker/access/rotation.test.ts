import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { reseal, sealedColumns } from "../../../src/access/rotation.ts";
import { openConfig } from "../../../src/connections/open.ts";
import { sealingRotate } from "../../../src/operations/access/sealing-rotate.ts";
import { invoke } from "../../../src/operations/operation.ts";
import { proposalsReview } from "../../../src/operations/proposals/review.ts";
import { createServices } from "../../../src/services.ts";
import { requireConnection } from "../../../src/state/connections.ts";
import { syncs } from "../../../src/state/schema/syncs.ts";
import { readSetting, writeSetting } from "../../../src/state/settings.ts";
import { joinUndoSet, undoSetById } from "../../../src/state/undo-sets.ts";
import { adminToken, owner } from "../../support/callers.ts";
import { addConnection, call, origin, serve, services } from "../../support/worker.ts";

const { SEALING_KEY, ...keyless } = env;
const second = { SEALING_KEY_2: "the-second-sealing-key-0123456789abcdefg" };
const tenth = { SEALING_KEY_10: "the-tenth-sealing-key-0123456789abcdefgh" };
const withKeys = (keys) => createServices({ ...keyless, ...keys });
const rotate = (keys) => invoke(sealingRotate, {}, { services: withKeys(keys), caller: adminToken, origin });

test("every sealed column is known to the rotation", async () => {
  const { results } = await env.DB.prepare("select name, sql from sqlite_master where type = 'table'").all();
  const found = results.flatMap(({ name, sql }) =>
    [...sql.matchAll(/`(\w*sealed\w*)` text/g)].map((m) => `${name}.${m[1]}`),
  );
  expect(found.sort()).toEqual(sealedColumns.map(({ table, column }) => `${table}.${column}`).sort());
});

test("after a rotation the new key alone opens connections, settings and proposals", async () => {
  const config = { apiKey: "a-key", baseUrl: serve(() => Response.json({})) };
  await addConnection("crm", "brevo", config);
  for (let n = 0; n < 20; n++) await writeSetting(services, `name ${n}`, `value ${n}`);
  const proposal = { connection: "crm", action: "create_list", input: { name: "News" }, reason: "Why" };
  const { proposalId } = await call("brevo.propose", proposal);

  await expect(readSetting(withKeys(second), "name 0")).rejects.toMatchObject({ code: "conflict" });
  expect(await readSetting(withKeys({ SEALING_KEY, ...second }), "name 0")).toBe("value 0");
  expect(await rotate(second)).toMatchObject({ resealed: 0, remaining: 0, unreadable: 23 });
  expect(await rotate({ SEALING_KEY, ...second })).toEqual({
    resealed: 23,
    remaining: 0,
    unreadable: 0,
    next: "Everything is sealed under SEALING_KEY_2. Delete the secret SEALING_KEY.",
  });

  const after = withKeys(second);
  expect(await readSetting(after, "name 19")).toBe("value 19");
  expect(await openConfig(after, await requireConnection(after, owner, "crm"))).toEqual(config);
  const review = await invoke(proposalsReview, { proposalId }, { services: after, caller: owner, origin });
  expect(JSON.stringify(review)).toMatch(/News/);
  expect((await call("audit.list", {}, owner)).entries[0]).toMatchObject({ action: "sealing.rotate" });
});

test("a value that is written during a rotation is kept, and an altered one is counted", async () => {
  await env.DB.exec("update settings set name = 'moved' where name = 'name 1'");
  const during = withKeys({ ...second, ...tenth });
  const open = async (sealed, context) => {
    if (context === "setting:name 2") await writeSetting(during, "name 2", "newer");
    return during.sealer.open(sealed, context);
  };
  expect(await reseal({ ...during, sealer: { ...during.sealer, open } })).toMatchObject({
    remaining: 0,
    unreadable: 1,
  });
  expect(await readSetting(withKeys(tenth), "name 2")).toBe("newer");
});

test("the key of a run's old values is the same after a rotation", async () => {
  const [before, eleventh] = [withKeys(tenth), { SEALING_KEY_11: "the-eleventh-sealing-key-0123456789abcde" }];
  const now = Date.now();
  await before.db.insert(syncs).values({ id: "syn_1", name: "kept", leaseId: "lse_1", createdAt: now });
  const { key } = await joinUndoSet(before, "run_1", {
    id: "run_1",
    syncId: "syn_1",
    ledgerId: "",
    expiresAt: now + 60_000,
  });
  await expect(undoSetById(withKeys(eleventh), "run_1")).rejects.toMatchObject({ code: "conflict" });
  await rotate({ ...tenth, ...eleventh });
  expect((await undoSetById(withKeys(eleventh), "run_1")).key).toEqual(key);
});
