import { expect, test } from "vitest";
import { createHttpSimulator } from "../../simulators/http/simulator.ts";
import { adminToken, approver, reader } from "../support/callers.ts";
import { call } from "../support/worker.ts";
import { travel } from "./proposals/support.ts";
import { connect, connectBrevo, connectPostgres, NO_WRITES, turnOn } from "./recipes/setup.ts";

const SCHEMA = `create table people (id int primary key, email text); insert into people values (1, 'a@example.test');
  create table copies (email text primary key)`;
const SQL = "select * from people";

const copying = (db, changes) => ({
  name: "copies",
  source: { connection: db.name, stream: "people", key: "id" },
  destination: { connection: db.name, stream: "copies", matchOn: "email" },
  mapping: { email: "email" },
  ...changes,
});
const diff = (definition, caller = reader) => call("syncs.diff", definition, caller);

test("a new description needs no approval, sends nothing again, and leaves an approved plan valid", async () => {
  const db = await connectPostgres(SCHEMA);
  const { sync, run } = await turnOn(copying(db, { description: "First" }));
  const save = (changes) => call("syncs.save", copying(db, { name: sync, ...changes }));
  expect(await save({ description: "Second" })).toMatchObject({ status: "live" });
  const listed = (await call("syncs.list")).syncs.find(({ name }) => name === sync);
  expect(listed).toMatchObject({ description: "Second", draft: false });
  expect(await run(true)).toMatchObject(NO_WRITES);

  await save({ description: "Second", mode: "mirror" });
  const { planId } = await call("syncs.dryRun", { sync });
  const { digest } = await call("plans.review", { planId });
  await call("plans.decide", { planId, digest, decision: "approve" }, approver);
  await save({ mode: "mirror" });
  await save({ description: "Third" });
  expect(await call("state.get", { id: planId })).toMatchObject({ status: "approved" });
  expect((await call("syncs.get", { sync })).definition.description).toBeUndefined();
});

test("a diff says what a save would do, and stores nothing", async () => {
  const db = await connectPostgres(SCHEMA);
  expect(await diff(copying(db))).toMatchObject({ effect: "new" });
  await expect(call("syncs.get", { sync: "copies" })).rejects.toMatchObject({ code: "not_found" });
  const { sync: name } = await turnOn(copying(db));
  const changed = (changes) => diff(copying(db, { name, ...changes }));
  expect(await changed({ mode: "upsert" })).toMatchObject({ effect: "none", changes: [] });
  expect(await changed({ schedule: "@daily" })).toMatchObject({
    effect: "immediate",
    changes: [{ path: "schedule", after: "@daily" }],
  });
  expect(await changed({ mode: "mirror" })).toMatchObject({ effect: "draft", against: "live" });
  await expect(changed({ mapping: { email: "emial" } })).rejects.toMatchObject({ code: "invalid_input" });
  expect(await call("syncs.get", { sync: name })).toMatchObject({ draft: false, schedule: undefined });

  await call("syncs.save", copying(db, { name, mode: "mirror" }));
  expect(await changed({ mode: "insert_only" })).toMatchObject({
    against: "draft",
    changes: [{ path: "mode", before: "mirror", after: "insert_only" }],
    warnings: [expect.stringContaining("replaces the draft")],
  });
});

test("an export carries the sync's own query and lists, and a diff notices where they differ", async () => {
  const [db, brevo] = [await connectPostgres(SCHEMA, { chosen: SQL, other: SQL }), await connectBrevo()];
  const source = { connection: db.name, stream: "chosen", key: "id" };
  const destination = { connection: brevo.name, stream: "contacts", options: { listIds: [2] } };
  await call("syncs.save", copying(db, { name: "listed", source, destination }));
  const { definition, needs } = await call("syncs.export", { sync: "listed" }, reader);
  const list = brevo.state.lists.find(({ id }) => id === 2);
  expect(needs).toEqual({
    [db.name]: { connector: "postgres", config: { queries: { chosen: SQL } } },
    [brevo.name]: { connector: "brevo", lists: { 2: list.name } },
  });
  expect(await diff({ ...definition, needs })).toMatchObject({ effect: "none" });
  expect((await call("syncs.export", { sync: "listed", live: true })).definition).toBeUndefined();

  needs[db.name].config.queries.chosen = "select 1 / 0";
  expect(await diff({ ...definition, needs })).toMatchObject({
    effect: "blocked",
    unmet: [{ name: "chosen", present: SQL, wanted: "select 1 / 0", action: "define_query" }],
  });
  list.name = "Staff";
  await expect(diff({ ...definition, needs })).rejects.toMatchObject({ code: "conflict" });
});

test("an API's declared stream is exported to an admin alone, and without its secrets", async () => {
  const [db, sim] = [await connectPostgres(SCHEMA), createHttpSimulator()];
  const streams = { contacts: { write: { path: "/contacts" } } };
  const api = await connect("http", sim, { headers: { authorization: `Bearer ${sim.apiKey}` }, streams });
  const destination = { connection: api.name, stream: "contacts", matchOn: "email" };
  await call("syncs.save", copying(db, { name: "api", destination }));
  expect((await call("syncs.export", { sync: "api" }, reader)).needs).toBeUndefined();
  const { needs } = await call("syncs.export", { sync: "api" }, adminToken);
  expect(needs).toEqual({ [api.name]: { connector: "http", config: { streams } } });
});

test("state.list with since gives what happened from then on", async () => {
  const db = await connectPostgres(SCHEMA);
  const input = { table: "people", keys: [{ id: 1 }] };
  const propose = () => call("postgres.propose", { connection: db.name, action: "delete", input });
  const [{ proposalId }] = [await propose(), await propose()];
  const { sync, run } = await turnOn(copying(db));
  const counts = async (since) => {
    const list = (kind) => call("state.list", { kind, connection: db.name, since });
    return (await Promise.all(["proposal", "plan", "run", "cursor"].map(list))).map(({ items }) => items.length);
  };
  expect(await counts("2020-01-01")).toEqual([2, 1, 1, 1]);
  travel(10);
  const since = new Date().toISOString();
  expect(await counts(since)).toEqual([0, 0, 0, 0]);
  await call("proposals.withdraw", { proposalId });
  await call("syncs.dryRun", { sync });
  await run();
  expect((await counts(since)).slice(0, 3)).toEqual([1, 1, 1]);
  for (const wrong of [
    { kind: "run", since: "yesterday" },
    { kind: "lease", since },
  ])
    await expect(call("state.list", wrong)).rejects.toMatchObject({ code: "invalid_input" });
});

test("a diff notices when an unchanged definition stands for other fields, or has something to create", async () => {
  const db = await connectPostgres(SCHEMA);
  const destination = { connection: db.name, stream: "everything", create: true };
  const { sync: name, definition } = await turnOn(copying(db, { destination, mapping: { "*": "*" } }));
  const again = () => diff({ ...definition, name });
  expect(await again()).toMatchObject({ effect: "none", changes: [] });
  await db.sql`alter table everything drop email`;
  expect(await again()).toMatchObject({ effect: "draft", changes: [], creates: [{ kind: "column", name: "email" }] });
  await db.sql.unsafe("alter table everything add email text, add city text; alter table people add city text");
  expect(await again()).toMatchObject({ effect: "draft", changes: [{ path: "mapping.*.city", after: "city" }] });
});

test("a revert clears a column, but not one that takes no null or has a default", async () => {
  const db = await connectPostgres(`${SCHEMA}; alter table copies add note text, add tier text default 'free',
    add code text not null default ''`);
  const { sync: name } = await turnOn(copying(db));
  await turnOn(copying(db, { mapping: { email: "email", note: "email", tier: "email", code: "email" } }), name);
  expect((await call("syncs.save", { name, revert: 1, clear: true })).revert).toEqual({
    revision: 1,
    clears: ["note"],
  });
  await turnOn((await call("syncs.get", { sync: name })).definition, name);
  expect(await db.sql`select note, tier from copies`).toMatchObject([{ note: null, tier: "a@example.test" }]);
});
