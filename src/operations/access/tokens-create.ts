import { z } from "zod";
import { describeReach, requireConnectionNames } from "../../access/bearers.ts";
import { newToken, tokenScopes } from "../../access/tokens.ts";
import { auditEntry } from "../../state/audit.ts";
import { DAY_MS, iso } from "../../time.ts";
import { defineOperation } from "../operation.ts";
import { grantsAccess } from "./shapes.ts";

export const tokensCreate = defineOperation({
  id: "tokens.create",
  title: "Make a token",
  description: "Makes a bearer token. It is shown once, and belongs to the admin who made it.",
  needs: "govern",
  hints: grantsAccess,
  input: z.strictObject({
    name: z.string().trim().min(1).max(60),
    scope: z.enum(tokenScopes),
    connections: z.array(z.string().max(200)).min(1).max(100).optional().describe("Leave out for all connections"),
    expiresInDays: z.number().positive().max(3650).optional(),
  }),
  output: z.object({ id: z.string(), token: z.string(), expiresAt: z.string().optional() }),
  async handler({ name, scope, connections, expiresInDays }, { services, caller }) {
    if (connections) await requireConnectionNames(services, caller, connections);
    const expiresAt = expiresInDays && services.now() + Math.ceil(expiresInDays * DAY_MS);
    const { id, token, insert } = newToken(services, { personId: caller.id, name, scope, connections, expiresAt });
    const entry = auditEntry(services, caller, "tokens.create", name, describeReach(scope, connections));
    await services.db.batch([insert, entry]);
    return { id, token, expiresAt: expiresAt ? iso(expiresAt) : undefined };
  },
});
