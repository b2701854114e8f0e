// Requests per second at the MCP transport, with authentication, beside the SDK's documented pattern.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { build } from "../../scripts/build.ts";
import { workerModules } from "../../src/cli/local/workerd.ts";
import { packageRoot, workerDirectory, workerOptionsFile } from "../../src/cli/paths.ts";
import { quietWrangler, wranglerScript } from "../../src/cli/wrangler.ts";
import { newSecret } from "../../src/security/secrets.ts";
import { median } from "../figures.ts";
import { type Exchange, requestsPerSecond } from "./load.ts";

const ROUNDS = 5;
const ROUND_MS = 600;

await build();
const documented = mkdtempSync(join(tmpdir(), "countersign-bench-"));
execFileSync(
  process.execPath,
  [wranglerScript(), "deploy", "bench/mcp/documented.ts", "--dry-run", "--outdir", documented],
  {
    cwd: packageRoot,
    env: { ...process.env, ...quietWrangler },
  },
);

const { modulesRules, ...saved } = JSON.parse(readFileSync(workerOptionsFile, "utf8"));
const bindings = { LOCAL_MODE: "true", SEALING_KEY: newSecret(), SETUP_KEY: newSecret(), REQUESTS_PER_MINUTE: "1e9" };
const worker = (name: string, directory: string) => ({
  ...saved,
  name,
  bindings,
  rootPath: directory,
  modulesRoot: directory,
  modules: workerModules(modulesRules, directory, `${name}.js`),
  // Miniflare's own front Worker would cost more than either of these.
  unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
});
const workers = [worker("worker", workerDirectory), worker("documented", documented)];
const miniflare = new Miniflare(convertV4MiniflareOptions({ cf: false, handleStructuredLogs() {}, workers }));

try {
  const ours = new URL("/mcp", await miniflare.unsafeGetDirectURL("worker"));
  const theirs = new URL("/mcp", await miniflare.unsafeGetDirectURL("documented"));
  const provision = { method: "POST", headers: { authorization: `Bearer ${bindings.SETUP_KEY}` } };
  const { agentToken } = (await (await fetch(new URL("/local/provision", ours), provision)).json()) as {
    agentToken: string;
  };
  // They are never opened: they only make their connectors' tools appear.
  await (await miniflare.getD1Database("DB", "worker")).exec(
    "insert into connections (id, name, connector, sealed_config, account, created_at) " +
      "values ('con_1', 'shop', 'postgres', '', 'shop', 0), ('con_2', 'brevo', 'brevo', '', 'brevo', 0)",
  );

  const rows = [];
  for (const revision of ["2026-07-28", "2025-11-25"] as const) {
    for (const call of [{ method: "tools/list" }, { method: "tools/call", tool: "connections_list" }] as const) {
      const exchange: Exchange = { revision, ...call };
      const rounds: Record<"transport" | "documented" | "hoisted" | "bare", number>[] = [];
      const measure = (url: URL) => requestsPerSecond(url, agentToken, exchange, ROUND_MS);
      // The first round only warms up.
      while (rounds.length <= ROUNDS) {
        rounds.push({
          transport: await measure(ours),
          documented: await measure(theirs),
          hoisted: await measure(new URL("/hoisted", theirs)),
          bare: await measure(new URL("/bare", theirs)),
        });
      }
      const over = (figure: (round: (typeof rounds)[number]) => number, digits = 0) =>
        Number(median(rounds.slice(1).map(figure)).toFixed(digits));
      rows.push({
        request: `${call.method} ${revision}`,
        "transport, a second": over(({ transport }) => transport),
        "documented, a second": over(({ documented }) => documented),
        ratio: over(({ transport, documented }) => transport / documented, 1),
        "ratio, schemas hoisted": over(({ transport, hoisted }) => transport / hoisted, 1),
        "ratio of no protocol": over(({ bare, documented }) => bare / documented, 1),
      });
    }
  }
  console.table(rows);
} finally {
  await miniflare.dispose();
  rmSync(documented, { recursive: true });
}
