import { z } from "zod";
import { listConnections } from "../../state/connections.ts";
import { defineOperation, readsState } from "../operation.ts";

export const connectionsList = defineOperation({
  id: "connections.list",
  title: "List connections",
  description: "The connected systems that you may use.",
  needs: "read",
  hints: readsState,
  input: z.strictObject({}),
  output: z.object({
    connections: z.array(z.object({ name: z.string(), connector: z.string(), account: z.string() })),
  }),
  async handler(_, { services, caller }) {
    const rows = await listConnections(services, caller);
    return { connections: rows.map(({ name, connector, account }) => ({ name, connector, account })) };
  },
});
