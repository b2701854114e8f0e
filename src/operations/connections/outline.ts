import { z } from "zod";
import { withConnection } from "../../connections/open.ts";
import { outlineOf, outlineView } from "../../connections/outline.ts";
import { requireConnection } from "../../state/connections.ts";
import { defineOperation, readsProvider } from "../operation.ts";

export const connectionsOutline = defineOperation({
  id: "connections.outline",
  title: "Outline a connection for a form",
  description: "Every stream's name, the fields of those in read, and the fields, modes and lists of the one in write.",
  needs: "read",
  // Agents have connections.describe, which says the same in fewer tokens.
  mcp: false,
  hints: readsProvider,
  input: z.strictObject({
    connection: z.string(),
    read: z.array(z.string().max(200)).max(20).optional(),
    write: z.string().min(1).max(200).optional(),
  }),
  output: outlineView,
  async handler({ connection, read = [], write }, { services, caller }) {
    const stored = await requireConnection(services, caller, connection);
    return withConnection(services, stored, (open) => outlineOf(open, read, write));
  },
});
