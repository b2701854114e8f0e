import { getEncoding } from "js-tiktoken";
import { expect, test } from "vitest";
import { connectors } from "../../../src/connectors/registry.ts";
import { listTools } from "../../../src/mcp/tools.ts";
import { adminToken, agent } from "../../support/callers.ts";

const everything = { CODE_RUNNER_ENABLED: "true", CODE_RUNNER_ALLOW_PRODUCTION: "true" };
const tools = listTools({ caller: adminToken, connectors: connectors.map(({ id }) => id) }, everything);
const portableKeywords = "type description enum properties required additionalProperties items anyOf".split(" ");

function* schemasIn(schema) {
  yield schema;
  const { properties = {}, anyOf = [], items, additionalProperties } = schema;
  for (const child of [...Object.values(properties), ...anyOf, items, additionalProperties]) {
    if (child) yield* schemasIn(child);
  }
}

test.each(tools)("$name is in the form that every client takes", (tool) => {
  expect(tool.name).toMatch(/^[a-z][a-z0-9_]{0,39}$/);
  expect(tool.title).toMatch(/\w/);
  expect(tool.description).toMatch(/^.{20,1024}$/s);
  expect(Object.values(tool.annotations).map((hint) => typeof hint)).toEqual(Array(4).fill("boolean"));
  expect(tool.annotations.readOnlyHint && tool.annotations.destructiveHint).toBe(false);
  expect([tool.inputSchema.type, tool.inputSchema.anyOf]).toEqual(["object", undefined]);
  for (const schema of schemasIn(tool.inputSchema)) {
    expect(portableKeywords).toEqual(expect.arrayContaining(Object.keys(schema)));
    expect(Array.isArray(schema.type)).toBe(false);
    expect("items" in schema).toBe(schema.type === "array");
    for (const name of Object.keys(schema.properties ?? {})) expect(name).toMatch(/^\w{1,64}$/);
  }
});

test("with every connector there are fewer than 40 tools, each with a name of its own", () => {
  expect(tools.length).toBeLessThan(40);
  expect(new Set(tools.map(({ name }) => name)).size).toBe(tools.length);
});

test("an agent with Postgres and Brevo pays at most 4,000 tokens for its tools", () => {
  const listed = listTools({ caller: agent, connectors: ["postgres", "brevo"] }, {});
  expect(listed.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["postgres_read", "brevo_propose", "syncs_save"]),
  );
  expect(getEncoding("o200k_base").encode(JSON.stringify({ tools: listed })).length).toBeLessThanOrEqual(4000);
});
