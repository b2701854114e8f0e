import type { Env } from "./env.ts";
import { migrate } from "./state/migrate.ts";

export { SyncObject } from "./engine/sync-object.ts";
export { ConnectionObject } from "./proposals/connection-object.ts";

export default {
  async fetch(_request, env) {
    await migrate(env.DB);
    return new Response(null, { status: 404 });
  },
} satisfies ExportedHandler<Env>;
