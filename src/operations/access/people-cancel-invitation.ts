import { eq } from "drizzle-orm";
import { z } from "zod";
import { OperationError } from "../../errors.ts";
import { auditEntry } from "../../state/audit.ts";
import { invitations } from "../../state/schema/access.ts";
import { defineOperation } from "../operation.ts";
import { endsAccess, rowId } from "./shapes.ts";

export const peopleCancelInvitation = defineOperation({
  id: "people.cancelInvitation",
  title: "Cancel an invitation",
  description: "Stops the link of an invitation or a password reset from working.",
  needs: "govern",
  hints: endsAccess,
  input: z.strictObject({ invitationId: rowId }),
  output: z.object({ email: z.string() }),
  async handler({ invitationId }, { services, caller }) {
    const { db } = services;
    const named = eq(invitations.id, invitationId);
    const row = await db.select().from(invitations).where(named).get();
    if (!row) throw new OperationError("not_found", "There is no such invitation.", "It may have been accepted.");
    await db.batch([
      db.delete(invitations).where(named),
      auditEntry(services, caller, "people.cancelInvitation", row.email),
    ]);
    return { email: row.email };
  },
});
