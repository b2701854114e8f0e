import { Hono } from "hono";
import { secretFault } from "./access/secrets.ts";
import { admit, checkOrigin, limitBody } from "./api/guards.ts";
import { type DoorContext, type DoorEnv, errorResponse, provideServices } from "./api/request.ts";
import type { Env } from "./env.ts";
import { OperationError } from "./errors.ts";
import { errorFacts, writeLog } from "./log.ts";
import { createServices } from "./services.ts";
import { migrate } from "./state/migrate.ts";

export { SyncObject } from "./engine/sync-object.ts";
export { ConnectionObject } from "./proposals/connection-object.ts";

/** A door is loaded by the first request that needs it, so it adds nothing to start-up or to another door. */
function door(load: () => Promise<(c: DoorContext) => Response | Promise<Response>>) {
  let serve: Awaited<ReturnType<typeof load>> | undefined;
  return async (c: DoorContext) => {
    serve ??= await load();
    return serve(c);
  };
}

const mcp = door(async () => (await import("./mcp/door.ts")).serveMcp);
const api = door(async () => (await import("./api/door.ts")).serveApi);
const openApi = door(async () => (await import("./api/openapi.ts")).serveOpenApi);
const oauth = door(async () => (await import("./api/oauth.ts")).serveOAuth);
const provision = door(async () => (await import("./api/provision.ts")).provision);
const webhook = door(async () => (await import("./webhooks/door.ts")).receiveWebhook);
const pages = door(async () => (await import("./web/door.tsx")).servePage);

const app = new Hono<DoorEnv>({ strict: false });

app.use(provideServices, admit, limitBody);
app.all("/mcp", checkOrigin, mcp);
app.get("/api/openapi.json", openApi);
app.all("/api/*", checkOrigin, api);
app.on("ALL", ["/oauth/*", "/.well-known/*"], oauth);
app.post("/webhooks/:connection", webhook);
app.post("/local/provision", provision);
app.all("*", pages);

app.onError((error) => {
  if (!(error instanceof OperationError)) writeLog({ event: "request", ...errorFacts(error) });
  return errorResponse(error);
});

export default {
  fetch: app.fetch,
  async scheduled(controller, env) {
    if (secretFault(env)) return;
    await migrate(env.DB);
    await (await import("./tick.ts")).tick(createServices(env), controller.scheduledTime);
  },
} satisfies ExportedHandler<Env>;
