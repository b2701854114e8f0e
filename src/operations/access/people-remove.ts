import { eq } from "drizzle-orm";
import { z } from "zod";
import { keepingAnAdmin, requirePersonRow } from "../../access/team.ts";
import { auditEntry } from "../../state/audit.ts";
import { invitations, people } from "../../state/schema/access.ts";
import { defineOperation } from "../operation.ts";
import { endsAccess, rowId } from "./shapes.ts";

export const peopleRemove = defineOperation({
  id: "people.remove",
  title: "Remove a person",
  description: "Ends a person's sessions, passkeys, tokens, apps and the links that they made. Their decisions stay.",
  needs: "govern",
  hints: endsAccess,
  input: z.strictObject({ personId: rowId }),
  output: z.object({ email: z.string() }),
  async handler({ personId }, { services, caller }) {
    const { db } = services;
    const { email } = await requirePersonRow(services, personId);
    await keepingAnAdmin(
      db.batch([
        db.delete(people).where(eq(people.id, personId)),
        db.delete(invitations).where(eq(invitations.email, email)),
        auditEntry(services, caller, "people.remove", email),
      ]),
    );
    return { email };
  },
});
