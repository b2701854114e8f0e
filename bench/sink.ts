// The destination: POST /contacts takes {jsonBody: [{email, attributes}]} with at most 1,000 rows.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const WRAPPER_BYTES = '{"jsonBody":[]}'.length;

const noTraffic = () => ({ rows: 0, bytes: 0, deletes: 0 });
/** `bytes` are the rows' own, so they do not depend on how rows were batched. */
export type Traffic = ReturnType<typeof noTraffic>;

export async function startSink() {
  let delayMs = 0;
  let traffic = noTraffic();
  const server = createServer((request, response) => {
    const parts: Buffer[] = [];
    const reply = (status: number) => response.writeHead(status, { "content-type": "application/json" }).end("{}");
    request.on("data", (part) => parts.push(part));
    request.on("end", () => {
      if (request.method === "DELETE") traffic.deletes++;
      else if (request.method === "POST" && !take(Buffer.concat(parts))) return reply(400);
      return delayMs > 0 ? setTimeout(reply, delayMs, 202) : reply(202);
    });
  });

  function take(body: Buffer): boolean {
    const rows = JSON.parse(body.toString()).jsonBody;
    if (!Array.isArray(rows) || rows.length > 1000 || !rows.every((row) => row?.email && row.attributes)) return false;
    traffic.rows += rows.length;
    traffic.bytes += body.length - WRAPPER_BYTES - (rows.length - 1);
    return true;
  }

  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Starts a new count, and answers after `delay` milliseconds from now on. */
    reset(delay: number): Traffic {
      [delayMs, traffic] = [delay, noTraffic()];
      return traffic;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
