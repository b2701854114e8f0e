import { PGlite } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { listenOn } from "./ports.ts";
import { shopData } from "./shop-data.ts";

export async function openShop(directory: string, isNew: boolean): Promise<PGlite> {
  const db = await PGlite.create(directory);
  if (isNew) await db.exec(shopData);
  return db;
}

/** PGlite has one session. Clients can share it because the connector runs every statement in a transaction. */
export function serveShop(db: PGlite, lastPort: number | undefined): Promise<number> {
  return listenOn(lastPort, (port) =>
    new PGLiteSocketServer({ db, host: "127.0.0.1", port, maxConnections: 100 }).start(),
  );
}
