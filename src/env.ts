import type { SyncObject } from "./engine/sync-object.ts";
import type { ConnectionObject } from "./proposals/connection-object.ts";

export interface Env {
  DB: D1Database;
  OAUTH_KV: KVNamespace;
  SYNC: DurableObjectNamespace<SyncObject>;
  CONNECTION: DurableObjectNamespace<ConnectionObject>;
  /** Seals credentials and proposal inputs. */
  SEALING_KEY: string;
  /** "true" in local mode, which allows loopback addresses and plain HTTP. */
  LOCAL_MODE?: string;
}
