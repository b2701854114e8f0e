import { once } from "node:events";
import { serve } from "@hono/node-server";

/** Serves a simulator's `fetch` on a free loopback port. */
export async function serveOnLoopback(fetch) {
  const server = serve({
    fetch: (request) => fetch(request),
    hostname: "127.0.0.1",
    port: 0,
    overrideGlobalObjects: false,
  });
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
