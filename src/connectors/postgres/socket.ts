import { once } from "node:events";
import { connect, type Socket } from "node:net";

const READ_BYTES = 128 * 1024;

/**
 * A socket without TLS, as Hyperdrive and local mode have it, that is read in large pieces. The driver's own takes the
 * runtime's default of a few kilobytes a read, which costs a quarter of a scan's CPU.
 */
export async function wideSocket(host: string, port: number): Promise<Socket> {
  const socket: Socket = connect({
    host: host.replace(/^\[|\]$/g, ""),
    port,
    noDelay: true,
    onread: {
      buffer: new Uint8Array(READ_BYTES),
      // The driver keeps the end of a piece until the next arrives, so it gets a copy.
      callback: (length, buffer) => socket.emit("data", Buffer.from(buffer.subarray(0, length))) || true,
    },
  });
  await once(socket, "connect");
  return socket;
}
