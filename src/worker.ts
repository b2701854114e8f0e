import { Hono } from "hono";
import { admit, checkOrigin, limitBody } from "./api/guards.ts";
import { errorResponse, provideServices, type TransportContext, type TransportEnv } from "./api/request.ts";
import type { Env } from "./env.ts";
import { OperationError } from "./errors.ts";
import { errorFacts, writeLog } from "./log.ts";
import { secretFault } from "./security/secrets.ts";
import { createServices } from "./services.ts";
import { migrate } from "./state/migrate.ts";

export { SyncObject } from "./engine/object/sync-object.ts";
export { ApplyingConnectionObject as ConnectionObject } from "./proposals/applying-object.ts";

/** A transport is loaded by the first request that needs it, so it adds nothing to start-up or to another transport. */
function transport(load: () => Promise<(c: TransportContext) => Response | Promise<Response>>) {
  let serve: Awaited<ReturnType<typeof load>> | undefined;
  return async (c: TransportContext) => {
    serve ??= await load();
    return serve(c);
  };
}

const mcp = transport(async () => (await import("./mcp/transport.ts")).serveMcp);
const api = transport(async () => (await import("./api/transport.ts")).serveApi);
const openApi = transport(async () => (await import("./api/openapi.ts")).serveOpenApi);
const oauth = transport(async () => (await import("./api/oauth.ts")).serveOAuth);
const provision = transport(async () => (await import("./api/provision.ts")).provision);
const webhook = transport(async () => (await import("./webhooks/transport.ts")).receiveWebhook);
const pages = transport(async () => (await import("./web/transport.tsx")).servePage);

const app = new Hono<TransportEnv>({ strict: false });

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
