import { execFile } from "node:child_process";
import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startLocal } from "../support/local.ts";

/** Scenarios that call the suite's own tools, prompts and resources, which a real server does not have. */
const needFixtures =
  /^(tools-call-|prompts-get-|resources-(read|templates-read|(un)?subscribe)|elicitation-|input-required-result-|json-schema-2020-12|http-custom-header-|tasks-|sep-2640-)/;

/** The checks of `server-stateless` that do the same. */
const fixtureChecks = [
  "sep-2575-server-rejects-undeclared-capability",
  "sep-2575-missing-capability-http-400",
  "sep-2575-http-server-no-independent-requests-on-stream",
  "sep-2575-server-no-log-without-loglevel",
];

let local;
let withToken;

beforeAll(async () => {
  local = await startLocal();
  // The suite sends no token. This adds one, and leaves Host and Origin as they came.
  withToken = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${local.agentToken}` };
    const onward = request(local.url + incoming.url, { method: incoming.method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  }).listen(0, "127.0.0.1");
  await once(withToken, "listening");
});

afterAll(async () => {
  withToken?.closeAllConnections();
  withToken?.close();
  await local?.stop();
});

test.each([
  ["2026-07-28", ["server-stateless", "http-header-validation", "caching", "sep-2164-resource-not-found"]],
  ["2025-11-25", ["server-initialize", "ping", "logging-set-level"]],
])("the official conformance suite for %s fails only where it needs its fixtures", async (revision, scenarios) => {
  const results = join(local.state, revision);
  const url = `http://127.0.0.1:${withToken.address().port}/mcp`;
  const options = ["server", "--url", url, "--requirements", revision, "--output-dir", results];
  await new Promise((resolve) => execFile("node_modules/.bin/conformance", options, { maxBuffer: 1e8 }, resolve));

  const checks = globSync(join(results, "*", "checks.json")).flatMap((file) => {
    const scenario = basename(dirname(file)).replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, "");
    return JSON.parse(readFileSync(file, "utf8")).map((check) => ({ ...check, scenario }));
  });
  const held = checks.filter(({ scenario, id }) => !needFixtures.test(scenario) && !fixtureChecks.includes(id));
  expect(held.filter(({ status }) => status === "FAILURE")).toEqual([]);
  expect(held.filter(({ status }) => status === "SUCCESS").map(({ scenario }) => scenario)).toEqual(
    expect.arrayContaining([...scenarios, "tools-list", "dns-rebinding-protection"]),
  );
});
