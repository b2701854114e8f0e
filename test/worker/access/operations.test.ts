import { env } from "cloudflare:workers";
import { beforeAll, describe, expect, test } from "vitest";
import { toolName } from "../../../src/mcp/tools.ts";
import { invoke } from "../../../src/operations/operation.ts";
import { operations } from "../../../src/operations/registry.ts";
import { createServices } from "../../../src/services.ts";
import { approver, owner, viewer } from "../../support/callers.ts";
import { api, rpc, signedIn, tokenWith } from "../../support/site.ts";
import { origin } from "../../support/worker.ts";
import { customer, definitionOf, furnish, storedState } from "./workplace.ts";

/** Written out apart from the registry, so that a new or loosened operation fails here until someone has reviewed it. */
const table = [
  {
    callers: "read write admin viewer approver owner",
    operations: `connections.list connections.describe *.read data.query recipes.list recipes.get proposals.waiting
      proposals.review syncs.list syncs.get syncs.diff syncs.export syncs.explain plans.review state.get state.list
      records.find records.export activity.list connections.outline syncs.preview`,
  },
  {
    callers: "write admin approver owner",
    operations: `*.propose *.apply proposals.withdraw syncs.save syncs.dryRun syncs.run syncs.control
      records.requestErasure records.applyErasure`,
  },
  {
    callers: "admin owner",
    operations: `connections.get connections.create connections.update connections.test connections.delete syncs.delete
      connections.setRunSlots records.erase code.run sealing.rotate`,
  },
  { callers: "approver owner", operations: "plans.decide proposals.decide proposals.decideMany proposals.settle" },
  {
    callers: "owner",
    operations: `people.* tokens.* clients.* notifications.* undo.* audit.list connections.setAutomatic
      connections.columns connections.setColumn`,
  },
];

function allowedCallers(id) {
  const [group, verb] = id.split(".");
  const names = [id, `${group}.*`, `*.${verb}`];
  return table.find((row) => row.operations.split(/\s+/).some((name) => names.includes(name)))?.callers.split(" ");
}

const bindings = { CODE_RUNNER_ENABLED: "true", CODE_RUNNER_ALLOW_PRODUCTION: "true" };
const services = createServices({ ...env, ...bindings });
const tokens = {};
let place;
let cookie;

beforeAll(async () => {
  place = await furnish();
  for (const scope of ["read", "write", "admin"]) tokens[scope] = await tokenWith(scope);
  tokens.elsewhere = await tokenWith("admin", { connections: ["other"] });
  tokens.halfway = await tokenWith("admin", { connections: ["file"] });
  ({ cookie } = await signedIn("admin"));
});

async function overMcp(token, id, input) {
  const { result, error } = await rpc(token, "tools/call", { name: toolName(id), arguments: input }, { bindings });
  return result?.structuredContent ?? { error };
}

describe.each(operations.map((operation) => [operation.id, operation]))("%s", (id, operation) => {
  // No operation takes this, so `invalid_input` shows that a caller got past the gate, and nothing runs.
  const probe = { notAField: true };
  const outcome = (caller) => (allowedCallers(id).includes(caller) ? "invalid_input" : "forbidden");

  test("lets in exactly the callers that the table names, through every transport", async () => {
    expect(allowedCallers(id), "Add this operation to the table.").toBeDefined();
    for (const stranger of [undefined, "cs_unknown", "un:known:token"]) {
      const init = { bindings, headers: { cookie, origin } };
      expect((await api(stranger, id, probe, init)).error.code).toBe("unauthenticated");
      expect((await rpc(stranger, "tools/call", { name: id }, init)).error.code).toBe("unauthenticated");
    }
    const isTool = operation.mcp !== false && allowedCallers(id).includes("admin");
    for (const scope of ["read", "write", "admin"]) {
      expect([scope, (await api(tokens[scope], id, probe, { bindings })).error.code]).toEqual([scope, outcome(scope)]);
      expect((await overMcp(tokens[scope], id, probe)).error.code).toBe(isTool ? outcome(scope) : -32602);
    }
    for (const [role, caller] of Object.entries({ viewer, approver, owner })) {
      const error = await invoke(operation, probe, { services, caller, origin }).catch((thrown) => thrown);
      expect([role, error.code]).toEqual([role, outcome(role)]);
    }
  });

  if (!allowedCallers(id)?.includes("admin")) return;

  test("shows and changes nothing of another connection", async () => {
    const before = [await storedState(), place.providerRequests];
    const { planId, runId, proposalId, cursorId } = place;
    for (const input of inputsAimedAtHidden(operation)) {
      expect(operation.input.safeParse(input).error, "Give this operation an input below.").toBeUndefined();
      const unsaid = (mark) => !JSON.stringify(input).includes(mark);
      const marks = ["hidden-crm", "hidden-live", "hidden-draft", "hidden list", planId, runId, proposalId, cursorId];
      for (const token of [tokens.elsewhere, tokens.halfway]) {
        const answer = await api(token, id, input, { bindings });
        for (const mark of [...marks, customer].filter(unsaid)) expect(JSON.stringify(answer)).not.toContain(mark);
        // What names nothing, or only filters a list, may be answered, as long as the answer holds none of the marks.
        const mayAnswer = marks.every(unsaid) || id === "state.list";
        if (answer.error || !mayAnswer) expect([input, answer.error?.code]).toEqual([input, refused]);
      }
      // The same input is a good one for a token without a limit.
      if (operation.hints.readOnly && !operation.hints.openWorld && !id.startsWith("recipes.")) {
        expect([input, (await api(tokens.admin, id, input, { bindings })).error]).toEqual([input, undefined]);
      }
    }
    expect([await storedState(), place.providerRequests]).toEqual(before);
  });
});

const refused = expect.stringMatching(/^(not_found|forbidden|conflict|invalid_input)$/);

function inputsAimedAtHidden({ id, input }) {
  const { planId, runId, proposalId, cursorId } = place;
  const [connection, sync] = ["hidden-crm", "hidden-live"];
  const contacts = { connection, stream: "contacts" };
  const join = { ...contacts, type: "inner", left: "email", right: "email" };
  const byId = {
    "state.get": [planId, runId, proposalId, cursorId].map((each) => ({ id: each })),
    "state.list": input.shape.kind?.options?.flatMap((kind) => [{ kind }, { kind, sync }, { kind, connection }]),
    "syncs.save": [definitionOf(sync), definitionOf("new")],
    "syncs.preview": [definitionOf(sync)],
    "syncs.diff": [definitionOf(sync), { ...definitionOf("new"), needs: { [connection]: { connector: "brevo" } } }],
    "syncs.control": input.shape.action?.options?.map((action) => ({ sync, action })),
    "syncs.explain": [{ sync }, { key: "1" }, { match: customer }],
    "data.query": [{ from: contacts }, { from: { connection: "other", stream: "rows" }, join }],
    "code.run": [{ code: `return call("brevo.read", ${JSON.stringify(contacts)})` }],
    "recipes.get": [{ recipe: "postgres-list", destination: connection }],
    "brevo.apply": [{ connection }, { connection: "other", proposalId }],
  };
  const byField = {
    ...{ ...contacts, sync, planId, proposalId, name: connection, match: customer },
    ...{ action: "create_list", input: { name: "x" }, connector: "csv", config: { url: "http://127.0.0.1:1/" } },
  };
  const required = Object.keys(input.shape).filter((name) => !input.shape[name].safeParse(undefined).success);
  return byId[id] ?? [Object.fromEntries(required.map((name) => [name, byField[name]]))];
}
