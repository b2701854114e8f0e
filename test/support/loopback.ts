// @ts-nocheck: tests carry no annotations, and bench/, which is checked, imports this file.
import { once } from "node:events";
import { connect } from "node:net";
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

export function isListening(url) {
  return new Promise((resolve) => {
    const socket = connect(Number(new URL(url).port), "127.0.0.1");
    socket.on("connect", () => resolve(!!socket.destroy())).on("error", () => resolve(false));
  });
}
