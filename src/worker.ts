import { Hono } from "hono";
import { admit, checkOrigin, limitBody } from "./api/guards.ts";
import { type DoorEnv, errorResponse, provideServices } from "./api/request.ts";
import type { Env } from "./env.ts";
import { OperationError } from "./errors.ts";
import { errorFacts, writeLog } from "./log.ts";

export { SyncObject } from "./engine/sync-object.ts";
export { ConnectionObject } from "./proposals/connection-object.ts";

// Each door is loaded by the first request that needs it, so none adds to start-up or to another door's requests.
const app = new Hono<DoorEnv>({ strict: false });

app.use(provideServices, admit, limitBody);
app.all("/mcp", checkOrigin, async (c) => (await import("./mcp/door.ts")).serveMcp(c));
app.get("/api/openapi.json", async (c) => (await import("./api/openapi.ts")).serveOpenApi(c));
app.all("/api/*", checkOrigin, async (c) => (await import("./api/door.ts")).serveApi(c));
app.on("ALL", ["/oauth/*", "/.well-known/*"], async (c) => (await import("./api/oauth.ts")).serveOAuth(c));
app.post("/local/provision", async (c) => (await import("./api/provision.ts")).provision(c));
app.all("*", async (c) => (await import("./web/door.tsx")).site.fetch(c.req.raw, c.env, c.executionCtx));

app.onError((error) => {
  if (!(error instanceof OperationError)) writeLog({ event: "request", ...errorFacts(error) });
  return errorResponse(error);
});

export default {
  fetch: app.fetch,
} satisfies ExportedHandler<Env>;
