import { env } from "cloudflare:workers";
import { eq } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { changeConnection, requireConnection } from "../../src/state/connections.ts";
import { syncs } from "../../src/state/schema/syncs.ts";
import { loadRevisions } from "../../src/state/voided-syncs.ts";
import { tick } from "../../src/tick.ts";
import { adminToken, approver, owner } from "../support/callers.ts";
import { createDatabase } from "../support/postgres.ts";
import { call, serve, services } from "../support/worker.ts";
import { decide, statusOf, storedText } from "./proposals/support.ts";

const NONE = { syncs: [], drafts: [], proposals: [], automaticActions: [] };
const people = [1, 2, 3].map((id) => ({ id, email: `person${id}@example.test` }));
const streams = {
  people: { read: { path: "/people" } },
  staff: { read: { path: "/staff" } },
  copies: { write: { path: "/copies" } },
};
const actions = { tag: { description: "Tag", path: "/tag" }, note: { description: "Note", path: "/note" } };
let made = 0;

/** An `http` connection. `writes` holds the address of each write, to whichever server. */
async function connect() {
  const name = `api${++made}`;
  const writes = [];
  const newAddress = () =>
    serve((request) => (request.method === "GET" ? Response.json(people) : Response.json(writes.push(request.url))));
  const home = newAddress();
  await call(
    "connections.create",
    { name, connector: "http", config: { baseUrl: home, streams, actions } },
    adminToken,
  );
  const change = (config) => call("connections.update", { name, config, confirm: true }, adminToken);
  const get = () => call("connections.get", { name }, adminToken);
  return {
    name,
    writes,
    newAddress,
    change,
    get,
    move: (baseUrl = newAddress()) => change({ baseUrl }),
    moveBack: () => change({ baseUrl: home }),
    allow: (allowed) => call("connections.setAutomatic", { name, actions: allowed }, owner),
    automatic: async () => (await get()).actions.filter(({ automatic }) => automatic).map((action) => action.name),
    propose: async (action) => (await call("http.propose", { connection: name, action, input: {} })).proposalId,
  };
}

async function draftSync(from, to, stream = "people") {
  const name = `sync${++made}`;
  const definition = {
    name,
    source: { connection: from.name, stream, key: "id" },
    destination: { connection: to.name, stream: "copies", matchOn: "email" },
    mapping: { email: "email" },
    schedule: "0 0 1 1 *",
  };
  const sync = {
    name,
    save: (changes) => call("syncs.save", { ...definition, ...changes }),
    row: () => services.db.select().from(syncs).where(eq(syncs.name, name)).get(),
    run: () => call("syncs.run", { sync: name, full: true }),
    async approve() {
      const { planId } = await call("syncs.dryRun", { sync: name });
      const { digest } = await call("plans.review", { planId }, approver);
      await call("plans.decide", { planId, digest, decision: "approve" }, approver);
      return planId;
    },
    goLive: async () => call("syncs.apply", { planId: await sync.approve() }),
  };
  await sync.save();
  return sync;
}

async function liveSync(from, to, stream) {
  const sync = await draftSync(from, to, stream);
  await sync.goLive();
  return sync;
}

describe("named queries", () => {
  test("an edit concerns only the syncs that use the query, and putting it back restores them", async (context) => {
    const db = await createDatabase(env.TEST_POSTGRES_URL);
    context.onTestFinished(() => db.drop());
    const queries = { a: "select 1 as id, 'a@example.test' as email", b: "select 2 as id, 'b@example.test' as email" };
    const [name, to] = ["shop", await connect()];
    await call("connections.create", { name, connector: "postgres", config: { url: db.url, queries } }, adminToken);
    const [a, b] = [await liveSync({ name }, to, "a"), await liveSync({ name }, to, "b")];
    const update = (changes, confirm) =>
      call("connections.update", { name, config: { queries: changes }, confirm }, adminToken);

    expect(await update({ c: "select 3" })).toMatchObject({ approvalsVoided: false, voids: NONE });
    expect((await call("connections.get", { name }, adminToken)).config.queries).toEqual({ ...queries, c: "select 3" });
    await update({ c: null });
    expect((await call("connections.get", { name }, adminToken)).config.queries).toEqual(queries);
    await expect(update({ b: null })).rejects.toMatchObject({
      code: "confirmation_required",
      message: expect.stringContaining(`The sync ${b.name} uses the stream "b", which this change removes.`),
    });

    expect((await update({ a: queries.b }, true)).voids).toEqual({ ...NONE, syncs: [a.name] });
    expect([(await a.run()).status, (await b.run()).status]).toEqual(["awaiting_approval", "succeeded"]);
    expect(await update({ a: queries.a })).toMatchObject({ voids: NONE, restores: { syncs: [a.name] } });
    expect(await a.run()).toMatchObject({ status: "succeeded", counts: { unchanged: 1 } });
    expect(to.writes).toHaveLength(2);
  });
});

describe("a change that would void something", () => {
  test("names it, as a test does, and stores nothing until it is confirmed", async () => {
    const api = await connect();
    const [live, drafted] = [await liveSync(api, api), await draftSync(api, api), await draftSync(api, api)];
    await drafted.approve();
    await api.allow(["tag"]);
    const proposalId = await api.propose("tag");
    const input = { name: api.name, config: { baseUrl: api.newAddress() } };
    const voids = { syncs: [live.name], drafts: [drafted.name], proposals: [proposalId], automaticActions: ["tag"] };

    const before = await storedText();
    expect(await call("connections.test", input, adminToken)).toMatchObject({ voids, restores: NONE });
    const error = await call("connections.update", input, adminToken).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "confirmation_required", next: expect.stringContaining("confirm: true") });
    for (const name of Object.values(voids).flat()) expect(error.message).toContain(name);
    expect(await storedText()).toBe(before);
    expect(await api.change(input.config)).toMatchObject({ approvalsVoided: true, voids });
    expect(await api.moveBack()).toMatchObject({ approvalsVoided: false, restores: voids });
  });

  test("does not name a sync that the token may not see", async () => {
    const [from, to] = [await connect(), await connect()];
    const sync = await liveSync(from, to);
    const input = { name: to.name, config: { baseUrl: to.newAddress() } };
    const refused = call("connections.update", input, { ...adminToken, connections: [to.name] });
    await expect(refused).rejects.toMatchObject({
      code: "confirmation_required",
      message: expect.not.stringContaining(sync.name),
    });
  });

  test("is refused if a sync or the policy changed after it was worked out", async () => {
    const api = await connect();
    for (const meanwhile of [() => draftSync(api, api), () => api.allow(["tag"])]) {
      const [seen, { unchanged }] = [await requireConnection(services, owner, api.name), await loadRevisions(services)];
      await meanwhile();
      await expect(changeConnection(services, seen, {}, [], unchanged)).rejects.toMatchObject({ code: "conflict" });
    }
  });

  test("to one stream or action leaves the others alone", async () => {
    const api = await connect();
    const [, staff] = [await liveSync(api, api), await liveSync(api, api, "staff")];
    await api.allow(["note", "tag"]);
    const [note, tag] = [await api.propose("note"), await api.propose("tag")];
    const { digest } = await call("proposals.review", { proposalId: tag }, approver);
    const edits = {
      streams: { staff: { read: { path: "/other" } } },
      actions: { tag: { ...actions.tag, path: "/x" } },
    };
    const concerned = { ...NONE, syncs: [staff.name], proposals: [tag], automaticActions: ["tag"] };

    expect((await api.change(edits)).voids).toEqual(concerned);
    expect([await statusOf(note), await statusOf(tag), await api.automatic()]).toEqual([
      "approved",
      "pending",
      ["note"],
    ]);
    const stale = call("proposals.decide", { proposalId: tag, digest, decision: "approve" }, approver);
    await expect(stale).rejects.toMatchObject({ code: "conflict" });
    expect((await api.change({ streams, actions })).restores).toEqual(concerned);
    expect((await call("http.apply", { connection: api.name })).results).toMatchObject([
      { status: "applied" },
      { status: "applied" },
    ]);
  });
});

test("a stream that is pointed at another write path gets every record", async () => {
  const api = await connect();
  const sync = await liveSync(api, api);
  await api.change({ streams: { copies: { write: { path: "/other" } } } });
  expect((await sync.goLive()).counts.insert).toBe(3);
});

describe("undoing a change", () => {
  test("brings a sync back with its ledger, cursors and schedule", async () => {
    const api = await connect();
    const sync = await liveSync(api, api);
    const ownCursors = env.DB.prepare("select * from cursors where sync_id = ?").bind((await sync.row()).id);
    const cursors = async () => (await ownCursors.all()).results;
    const [before, cursorsBefore] = [await sync.row(), await cursors()];
    await api.move();
    await api.move();
    await tick(services, before.nextRunAt);
    await api.moveBack();
    expect(await sync.row()).toMatchObject({ live: before.live, draft: null, nextRunAt: before.nextRunAt });
    expect(await cursors()).toEqual(cursorsBefore);
    expect(await sync.run()).toMatchObject({ status: "succeeded", counts: { unchanged: 3 } });
    expect(api.writes).toHaveLength(1);
  });

  test.each([
    [0, 1],
    [1, 0],
  ])("of both connections brings a sync back only after the second, in the order %i, %i", async (first, second) => {
    const ends = [await connect(), await connect()];
    const sync = await liveSync(...ends);
    for (const end of ends) await end.move();
    expect((await ends[first].moveBack()).restores).toEqual(NONE);
    expect((await sync.run()).status).toBe("awaiting_approval");
    expect((await ends[second].moveBack()).restores.syncs).toEqual([sync.name]);
    expect(await sync.run()).toMatchObject({ counts: { unchanged: 3 } });
  });

  test("keeps a draft that waited beside the live revision, and its approved plan", async () => {
    const api = await connect();
    const sync = await liveSync(api, api);
    await sync.save({ mapping: { email: "email", number: "id" } });
    const planId = await sync.approve();
    const { live, draft } = await sync.row();
    await api.move();
    await expect(call("syncs.apply", { planId })).rejects.toMatchObject({ code: "sync_changed" });
    await api.moveBack();
    expect(await sync.row()).toMatchObject({ live, draft: { id: draft.id, definition: draft.definition } });
    expect((await call("state.get", { id: planId })).status).toBe("approved");
  });

  test.each([
    ["schedule", { schedule: "0 0 2 1 *" }, { live: { definition: { schedule: "0 0 2 1 *" } }, draft: null }],
    [
      "draft",
      { mapping: { email: "email", number: "id" } },
      { live: { key: "id" }, draft: { definition: { mapping: { email: "email", number: "id" } } } },
    ],
  ])("keeps a %s that was saved meanwhile", async (_, changes, row) => {
    const api = await connect();
    const sync = await liveSync(api, api);
    await api.move();
    await sync.save(changes);
    await api.moveBack();
    expect(await sync.row()).toMatchObject(row);
    expect((await sync.row()).live.definition.mapping).toEqual({ email: "email" });
  });

  test("leaves a draft of a sync that has gone live at the other address, whose ledger is now for that one", async () => {
    const api = await connect();
    const [sync, elsewhere] = [await liveSync(api, api), api.newAddress()];
    await api.move(elsewhere);
    expect((await sync.goLive()).counts.insert).toBe(3);
    expect(await api.moveBack()).toMatchObject({ voids: { syncs: [sync.name] }, restores: NONE });
    expect((await api.move()).restores).toEqual(NONE);
    expect((await api.move(elsewhere)).restores.syncs).toEqual([sync.name]);
    expect(await sync.run()).toMatchObject({ counts: { unchanged: 3 } });
  });

  test("does not carry over a plan that was approved for the other address", async () => {
    const api = await connect();
    const sync = await draftSync(api, api);
    await api.move();
    const planId = await sync.approve();
    await api.moveBack();
    await expect(call("syncs.apply", { planId })).rejects.toMatchObject({ code: "sync_changed" });
    expect(api.writes).toEqual([]);
  });

  test("gives each address only the approvals and the policy that a person gave for it", async () => {
    const api = await connect();
    const elsewhere = api.newAddress();
    const [here, there] = [await api.propose("note"), await api.propose("note")];
    const state = async () => [await statusOf(here), await statusOf(there), await api.automatic()];
    await decide(here);
    await api.allow(["tag"]);
    await api.move(elsewhere);
    await decide(there);
    await api.allow(["note"]);

    await api.moveBack();
    expect(await state()).toEqual(["approved", "pending", ["tag"]]);
    const { history } = await call("proposals.review", { proposalId: here }, approver);
    expect(history.at(-1)).toMatchObject({ by: { name: approver.name }, code: "connection_restored" });
    await api.move();
    expect(await state()).toEqual(["pending", "pending", []]);
    await api.move(elsewhere);
    expect(await state()).toEqual(["pending", "approved", ["note"]]);
  });

  test("brings back nothing that a person has taken back", async () => {
    const api = await connect();
    await api.allow(["note", "tag"]);
    const ids = [await api.propose("tag"), await api.propose("note"), await api.propose("note")];
    await api.allow(["note"]);
    await api.allow(["note", "tag"]);
    await api.move();
    await decide(ids[1], "reject");
    await api.allow(["note"]);
    await api.allow([]);
    await api.moveBack();
    expect(await Promise.all(ids.map(statusOf))).toEqual(["pending", "rejected", "pending"]);
    expect(await api.automatic()).toEqual(["tag"]);
  });

  test("does not bring back a sync that was deleted", async () => {
    const api = await connect();
    const sync = await liveSync(api, api);
    const { id } = await sync.row();
    await api.move();
    await call("syncs.delete", { sync: sync.name }, adminToken);
    expect((await api.moveBack()).restores).toEqual(NONE);
    expect(await env.DB.prepare("select * from voided_syncs where sync_id = ?").bind(id).first()).toBeNull();
  });
});
