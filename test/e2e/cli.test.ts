import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { kebab, readCatalogue } from "../../src/cli/catalogue.ts";
import { exitCodeOf, Failure } from "../../src/cli/failure.ts";
import { createProgram } from "../../src/cli/program.ts";
import { decide, launchBrowser, signedInPage } from "../support/browser.ts";
import { atTerminal, commandIn } from "../support/command.ts";
import { startLocal } from "../support/local.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { connectV2 } from "../support/mcp-clients.ts";
import { createDatabase } from "../support/postgres.ts";

const brevo = createBrevoSimulator({ rateLimits: false });
const definition = {
  name: "people",
  source: { connection: "db", stream: "people", key: "id" },
  destination: { connection: "brevo", stream: "contacts", matchOn: "email" },
  mapping: { email: "email", FIRSTNAME: "name" },
};
let local, database, server, browser, page, home, countersign, brevoConfig;

beforeAll(async () => {
  [local, database, server, browser] = await Promise.all([
    startLocal(),
    createDatabase(),
    serveOnLoopback(brevo.fetch),
    launchBrowser(),
  ]);
  page = await signedInPage(browser, local);
  home = join(local.state, "config");
  countersign = commandIn(home);
  brevoConfig = JSON.stringify({ baseUrl: `${server.url}/v3` });
  await database.sql`create table people as select * from (values
    (1, 'ada@example.test', 'Ada'), (2, 'bo@example.test', ${"\u001b]0;title\u0007\u009b2J"})) as rows (id, email, name)`;
  await database.sql`alter table people add primary key (id)`;
  await local.call(
    "connections.create",
    { name: "db", connector: "postgres", config: { url: database.url } },
    local.adminToken,
  );
  const config = { ...JSON.parse(brevoConfig), apiKey: brevo.apiKey };
  await local.call("connections.create", { name: "brevo", connector: "brevo", config }, local.adminToken);
});
afterAll(() => Promise.all([browser.close(), local.stop(), database.drop(), server.close()]));

test("every operation of the HTTP transport is a command, with a flag for each field", async () => {
  const { paths } = await (await fetch(`${local.url}/api/openapi.json`)).json();
  const catalogue = readCatalogue();
  expect(catalogue.operations.map(({ id }) => id)).toEqual(
    expect.arrayContaining(Object.keys(paths).map((path) => path.split("/").at(-1))),
  );
  const program = createProgram(catalogue);
  for (const { id, input } of catalogue.operations) {
    const command = id
      .split(".")
      .reduce((parent, name) => parent.commands.find((each) => each.name() === kebab(name)), program);
    for (const field of Object.keys(input.properties ?? {}))
      expect(command.helpInformation()).toContain(`--${kebab(field)}`);
  }
});

test("a plan made over MCP is approved in the browser and applied from the command line", async () => {
  const agent = await connectV2(local);
  await agent.call("syncs_save", definition);
  const { planId, approvalUrl } = await agent.call("syncs_dry_run", { sync: "people" });
  await agent.close();

  expect(await countersign(["syncs", "apply", planId])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining(approvalUrl),
  });
  expect(brevo.contacts()).toHaveLength(0);
  await decide(page, approvalUrl);
  const applied = await countersign(["syncs", "apply", planId, "--json"]);
  expect(applied).toMatchObject({ code: 0, stderr: "" });
  expect(applied.json()).toMatchObject({ status: "succeeded", counts: { insert: 2 } });
  expect(brevo.contact("ada@example.test").attributes.FIRSTNAME).toBe("Ada");
});

test("a plan prints as a diff, and a run at a terminal shows its progress", async () => {
  await database.sql`update people set name = 'Adele' where id = 1`;
  const { stdout } = await countersign("syncs dry-run people");
  expect(stdout).toContain('~ ada@example.test  (key 1)\n    - FIRSTNAME: "Ada"\n    + FIRSTNAME: "Adele"');
  const { code, screen } = await atTerminal(home, ["syncs", "run", "people"]);
  expect(code).toBe(0);
  expect(screen).toMatch(/ read, \d+ written.*succeeded/s);
});

test("a run that fails exits with 1", async () => {
  await database.sql`update people set name = 'Addie' where id = 1`;
  brevo.faults.ipBlocked = true;
  const failed = await countersign("syncs run people --json");
  brevo.faults.ipBlocked = false;
  expect([failed.code, failed.json().status]).toEqual([1, "failed"]);
});

test("records print as a table whose control characters are shown and not obeyed", async () => {
  const { stdout } = await countersign([
    "postgres",
    "read",
    "db",
    "people",
    "--where",
    "id gt 1",
    "--fields",
    "id,name",
  ]);
  expect(stdout).toContain("  id  name\n  2   \\u001b]0;title\\u0007\\u009b2J\n");
});

test("the input can come from a file or stdin, under the flags", async () => {
  const stdin = JSON.stringify({ connection: "db", stream: "people", fields: ["email"] });
  const { json } = await countersign("postgres read --file - --fields id --json", { stdin });
  expect(json().records).toEqual([{ id: 1 }, { id: 2 }]);
});

test.each([
  ["syncs get", 2, "invalid_input"],
  ["syncs gte people", 2, "invalid_input"],
  ["syncs control people explode", 2, "invalid_input"],
  ["syncs get nobody", 5, "not_found"],
  ["syncs list --state nowhere", 7, "unreachable"],
])("countersign %s exits with %i", async (line, exitCode, code) => {
  const result = await countersign(`${line} --json`);
  expect([result.code, result.json().error.code]).toEqual([exitCode, code]);
});

describe("a connection's secret", () => {
  const create = (name, ...flags) => ["connections", "create", name, "brevo", "--config", brevoConfig, ...flags];

  test("comes from the environment or from stdin", async () => {
    expect((await countersign(create("a", "--secret", "apiKey=KEY"), { env: { KEY: brevo.apiKey } })).code).toBe(0);
    expect((await countersign("connections update a --secret apiKey", { stdin: `${brevo.apiKey}\n` })).code).toBe(0);
  });

  test("comes from a prompt that does not show it", async () => {
    const { config } = readCatalogue().connectors.find(({ id }) => id === "brevo");
    const { code, screen } = await atTerminal(home, create("b"), {
      [`${config.properties.apiKey.title}: `]: brevo.apiKey,
    });
    expect(code).toBe(0);
    expect(screen).not.toContain(brevo.apiKey);
  });

  test("is refused in an argument, and not repeated", async () => {
    const config = JSON.stringify({ ...JSON.parse(brevoConfig), apiKey: brevo.apiKey });
    for (const args of [
      create("c", "--config", config),
      create("c", "--secret", `apiKey=${brevo.apiKey}`),
      ["connections", "update", "a", "--config", config],
    ]) {
      const { code, stderr } = await countersign(args);
      expect(code).toBe(2);
      expect(stderr).not.toContain(brevo.apiKey);
    }
  });
});

test("at a terminal a delete asks first", async () => {
  expect(await atTerminal(home, ["connections", "delete", "b"], { "[y/N]": "n" })).toEqual({
    code: exitCodeOf(new Failure("cancelled", "")),
    screen: expect.stringContaining("(cancelled)"),
  });
  expect((await atTerminal(home, ["connections", "delete", "b"], { "[y/N]": "y" })).code).toBe(0);
  expect((await countersign("connections get b")).code).toBe(5);
});

test("a sync is exported with its schema, and an edited file is saved and never overwritten unasked", async () => {
  expect((await countersign("syncs export")).code).toBe(0);
  const file = join(home, "syncs", "people.json");
  const exported = JSON.parse(readFileSync(file, "utf8"));
  expect(exported).toEqual({ $schema: "./sync.schema.json", ...definition });
  const schema = JSON.parse(readFileSync(join(home, "syncs", exported.$schema), "utf8"));
  expect(Object.keys(schema.properties)).toEqual(expect.arrayContaining(Object.keys(exported)));

  writeFileSync(file, JSON.stringify({ ...exported, mode: "update_only" }));
  expect((await countersign("syncs export")).stderr).toContain("(conflict)");
  const saved = await countersign("syncs save syncs/people.json syncs/sync.schema.json --json");
  expect(saved.json()).toMatchObject({ name: "people", status: "draft" });
  expect((await local.call("syncs.get", { sync: "people" })).definition.mode).toBe("update_only");
  await countersign("syncs export --live --force");
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual(exported);
});

test("the history is listed, and a revert takes the sync's name in place of a file", async () => {
  const { stdout } = await countersign("syncs get people --history");
  expect(stdout).toMatch(/history\s+revision +1\n.*approvedBy.*mapping.FIRSTNAME +name/s);
  const reverted = await countersign("syncs save people --revert 1 --json");
  expect(reverted.json()).toMatchObject({ status: "live", revert: { revision: 1 } });
});

test("a plan shows its reason and totals, and its apply what it left out and how far the sync is", async () => {
  await database.sql`create table many as select id, 'p' || id || '@many.test' as email, 'P' as name from generate_series(1, 30) id`;
  await database.sql`alter table many add primary key (id)`;
  await database.sql`update many set email = 'none' where id = 2`;
  await local.call("syncs.save", { ...definition, name: "many", source: { ...definition.source, stream: "many" } });
  const { stdout } = await countersign("syncs dry-run many --limit 20 --reason Newsletter");
  expect(stdout).toMatch(/Reason given: Newsletter.*FIRSTNAME: 19 set.*1 invalid_email.*not an email address/s);
  const { planId, approvalUrl } = await local.call("syncs.get", { sync: "many" });
  await decide(page, approvalUrl);
  await database.sql`update many set name = 'Q' where id = 1`;
  expect((await countersign(["syncs", "apply", planId])).stdout).toMatch(
    /left out 1 record.*was not written. It changed at the source.*Next: The source goes on/s,
  );
  expect((await countersign("syncs get many")).stdout).toMatch(/catching_up.*caughtUp .*20 (of \d+ )?read/s);
});

test("a run of an approved draft is followed past the plan, to the end of the source", async () => {
  const source = { ...definition.source, stream: "many" };
  await local.call("syncs.save", {
    ...definition,
    name: "rest",
    source,
    mapping: { email: "email", LASTNAME: "name" },
  });
  await decide(page, (await local.call("syncs.dryRun", { sync: "rest", limit: 10 })).approvalUrl);
  const { code, json } = await countersign("syncs run rest --json");
  expect([code, json().status, json().next]).toEqual([0, "succeeded", expect.stringContaining("It follows run_")]);
  expect(brevo.contact("p30@many.test").attributes.LASTNAME).toBe("P");
});

test("a save prints the draft of another's that it replaced", async () => {
  const theirs = { ...definition, name: "shared", mode: "insert_only" };
  writeFileSync(join(home, "mine.json"), JSON.stringify({ ...definition, name: "shared" }));
  writeFileSync(join(home, "other.json"), JSON.stringify({ ...definition, name: "other" }));
  for (const files of ["mine.json", "mine.json other.json"]) {
    await local.call("syncs.save", theirs);
    const { stdout, stderr } = await countersign(`syncs save ${files}`);
    expect(stdout + stderr).toContain("This replaces the draft that");
    expect(JSON.parse(/replacedDraft +(\{.*)/.exec(stdout + stderr)[1])).toEqual(theirs);
  }
});

const writeSync = (name, changes) =>
  writeFileSync(join(home, `${name}.json`), JSON.stringify({ ...definition, name, ...changes }));

test("of several files none is saved unless all pass, and each that fails is named", async () => {
  writeSync("sound");
  writeSync("typo", { mapping: { email: "emial" } });
  writeSync("twin", { name: "sound" });
  const { code, stderr } = await countersign("syncs save sound.json typo.json twin.json");
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/typo.json: mapping.email.*twin.json: sound.json.*Nothing/s),
  ]);
  expect((await countersign("syncs get sound")).code).toBe(5);
});

test("a diff prints what a save would change, and saves nothing", async () => {
  writeSync("compared");
  await countersign("syncs save compared.json");
  expect(await countersign("syncs diff compared.json --exit-code")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^compared: no change\n( {2}! The live sync .* also writes FIRSTNAME.*\n)*$/),
  });
  writeSync("compared", { mapping: { email: "email", FIRSTNAME: "email" } });
  expect(await countersign("syncs diff compared.json --exit-code")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('  - mapping.FIRSTNAME: "name"\n  + mapping.FIRSTNAME: "email"\n'),
  });
  expect((await local.call("syncs.get", { sync: "compared" })).definition.mapping).toEqual(definition.mapping);
});

test("a file's query is proposed once, saved after an admin's approval, and exported again", async () => {
  const needs = { db: { connector: "postgres", config: { queries: { first: "select *\nfrom people where id = 1" } } } };
  writeSync("queried", { source: { ...definition.source, stream: "first" }, needs });
  expect((await countersign("syncs diff queried.json")).stdout).toContain("+     from people where id = 1");
  const [asked, again] = [
    await countersign("syncs save queried.json --json"),
    await countersign("syncs save queried.json"),
  ];
  const [{ approvalUrl }] = asked.json().proposals;
  expect([asked.code, again.code, again.stdout]).toEqual([3, 3, expect.stringContaining(approvalUrl)]);
  await decide(page, approvalUrl);
  expect((await countersign("syncs save queried.json --json")).json()).toMatchObject({ status: "draft" });
  await countersign("syncs export queried");
  expect(JSON.parse(readFileSync(join(home, "syncs", "queried.json"), "utf8")).needs).toEqual(needs);
});

describe("the target", () => {
  test("is the deployment after a login, until logout or --local", async () => {
    expect((await countersign(["login", local.url], { stdin: "cst_wrong" })).code).toBe(4);
    expect((await countersign(["login", local.url], { stdin: local.agentToken })).code).toBe(0);
    expect(statSync(join(home, "countersign", "login.json")).mode & 0o777).toBe(0o600);
    expect((await countersign("connections get db")).code).toBe(4);
    expect((await countersign("connections get db --local")).code).toBe(0);
    await countersign("logout");
    expect((await countersign("status --json")).json().chosenBy).toBe(`local mode in ${local.state}`);
  });

  test("is what the environment names, which must name both halves", async () => {
    const env = { COUNTERSIGN_URL: local.url, COUNTERSIGN_TOKEN: local.agentToken };
    expect((await countersign("status --json", { env })).json().chosenBy).toBe("COUNTERSIGN_URL");
    expect((await countersign("status", { env: { ...env, COUNTERSIGN_URL: "" } })).code).toBe(2);
  });
});

test("an erasure is asked for over MCP, approved in the browser, and its receipt read from the command line", async () => {
  const match = "leaving@example.test";
  brevo.addContact({ email: match, attributes: { FIRSTNAME: "Lea" } });
  const found = await countersign(["records", "find", match]);
  expect(found.stdout).toMatch(/brevo.*contacts.*Lea/s);
  const agent = await connectV2(local);
  const { proposalId, approvalUrl } = await agent.call("records_request_erasure", { match });
  await agent.close();
  await decide(page, approvalUrl, "approve_and_apply");
  expect(brevo.contact(match)).toBeUndefined();
  const receipt = await countersign(["records", "apply-erasure", proposalId]);
  expect(receipt).toMatchObject({ code: 0, stdout: expect.stringMatching(/remainsAt +none/) });
});
