// Each operation, command and page once, beside a small and a large table.
import { ownerCookie, signInApprover } from "../test/support/approver.ts";
import { commandIn } from "../test/support/command.ts";
import { connectV2 } from "../test/support/mcp-clients.ts";
import type { Figure } from "./figures.ts";
import { openRig } from "./rig.ts";

const SIZES = [100, 1_000_000];

/** The milliseconds of each step of one working day, in order, since later steps use the ids of earlier ones. */
async function timesAt(rows: number): Promise<Map<string, number>> {
  await using rig = await openRig("plain", rows);
  const { local } = rig;
  const times = new Map<string, number>();
  async function time<T>(name: string, work: () => Promise<T>): Promise<T> {
    const started = performance.now();
    const result = await work();
    times.set(name, Math.round(performance.now() - started));
    return result;
  }
  const [cookie, approve, mcp] = await Promise.all([ownerCookie(local), signInApprover(local), connectV2(local)]);
  const call = (id: string, input: object = {}, note = "") =>
    time(`HTTP ${id}${note}`, () => local.call(id, input, local.adminToken));
  const tool = (name: string, input: object = {}) =>
    time<Record<string, string>>(`MCP ${name}`, () => mcp.call(name, input));
  const page = (name: string, path = name) =>
    time(`page ${name}`, async () => {
      const response = await fetch(new URL(path, local.url), { headers: { cookie } });
      if (!response.ok || !(await response.text())) throw new Error(`${path} answered ${response.status}.`);
    });
  const command = (words: string) =>
    time(`CLI ${words.split(" ", 2).join(" ")}`, async () => {
      const { code, stderr } = await commandIn(local.state)(`${words} --state ${local.state}`);
      if (code !== 0) throw new Error(`${words}: ${stderr}`);
    });

  const [connection, stream, match] = ["shop", "customers", `user${rows - 1}@example.test`];
  await call("connections.create", { name: "second", connector: "postgres", config: { url: rig.database } });
  await call("connections.update", { name: "second", config: { url: rig.database } });
  for (const id of ["connections.get", "connections.test", "connections.delete"]) await call(id, { name: "second" });
  await tool("connections_list");
  await tool("connections_describe", { connection });
  await tool("postgres_read", { connection, stream });
  await call(
    "postgres.read",
    { connection, stream, where: [{ field: "email", op: "eq", value: match }] },
    ", by address",
  );
  await tool("data_query", {
    from: { connection, stream },
    groupBy: ["country"],
    aggregate: [{ fn: "sum", field: "total_spent", as: "spent" }],
  });
  await call("recipes.list");

  const sync = await time("HTTP syncs.save", () => rig.save({ mode: "mirror" }));
  const { planId, approvalUrl = "" } = await tool("syncs_dry_run", { sync });
  await page("of a plan", approvalUrl);
  await approve(approvalUrl);
  const { runId } = await tool("syncs_apply", { planId });
  await page("of a receipt", approvalUrl);
  await rig.run(sync, 0);
  await tool("syncs_run", { sync });
  await rig.sql`update customers set first_name = 'Changed', updated_at = now() where id = 1`;
  await call("syncs.dryRun", { sync }, ", one change");
  await rig.sql`update customers set email = 'renamed@example.test', updated_at = now() where id = 2`;
  await call("syncs.run", { sync }, ", one rename");
  await tool("syncs_list");
  await tool("syncs_get", { sync });
  await tool("state_get", { id: runId });
  await tool("state_list", { kind: "run" });
  await call("syncs.explain", { sync, key: 3 }, ", by key");
  await call("syncs.explain", { match }, ", by address");
  await call("syncs.explain", { match: "nobody@example.test" }, ", nobody");
  for (const action of ["pause", "resume", "retry_rejected", "resend"])
    await call("syncs.control", { sync, action }, `, ${action}`);

  const update = {
    connection,
    action: "update",
    input: { table: stream, rows: [{ key: { id: 5 }, set: { country: "IE" } }] },
  };
  const { approvalUrl: proposalUrl = "" } = await tool("postgres_propose", update);
  await page("of a proposal", proposalUrl);
  for (const path of ["/", "/start", "/syncs", "/connections", "/connections/shop", "/settings"]) await page(path);
  await page("of a sync", `/syncs/${sync}`);
  await page("of its runs", `/syncs/${sync}/runs`);
  await approve(proposalUrl);
  await tool("postgres_apply", { connection });
  await call("proposals.withdraw", { proposalId: (await local.call("postgres.propose", update)).proposalId });

  for (const words of [
    "connections list",
    `postgres read shop ${stream}`,
    "syncs list",
    `syncs get ${sync}`,
    `syncs dry-run ${sync}`,
    "state list run",
  ])
    await command(words);
  await call("records.erase", { match });
  await call("syncs.delete", { sync });
  await mcp.close();
  return times;
}

export async function transports(): Promise<Figure[]> {
  const [small, large] = [await timesAt(SIZES[0] as number), await timesAt(SIZES[1] as number)];
  return [...large]
    .sort(([, a], [, b]) => b - a)
    .map(([name, value]) => ({ name: `${name}, ms`, value, detail: `${small.get(name)} with ${SIZES[0]} rows` }));
}
