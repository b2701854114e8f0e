import { randomInt } from "node:crypto";

/**
 * Listens on the port of the last start if it can, since a connection's address holds it. New ports lie below those
 * that the system hands out by itself, so they are likely to be free the next time too.
 */
export async function listenOn(
  lastPort: number | undefined,
  listen: (port: number) => Promise<unknown>,
): Promise<number> {
  for (let port = lastPort; ; port = undefined) {
    port ??= randomInt(26_000, 32_000);
    try {
      await listen(port);
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
}
