import { eq } from "drizzle-orm";
import { z } from "zod";
import { keepingAnAdmin, requirePersonRow } from "../../access/team.ts";
import { auditEntry } from "../../state/audit.ts";
import { invitations, people } from "../../state/schema/access.ts";
import { defineOperation } from "../operation.ts";
import { endsAccess, role, rowId } from "./shapes.ts";

export const peopleSetRole = defineOperation({
  id: "people.setRole",
  title: "Change a role",
  description: "Changes what a person may do, and with it the most that their tokens and apps may do.",
  needs: "govern",
  hints: endsAccess,
  input: z.strictObject({ personId: rowId, role }),
  output: z.object({ email: z.string(), role }),
  async handler({ personId, role }, { services, caller }) {
    const { db } = services;
    const { email, role: before } = await requirePersonRow(services, personId);
    if (role !== before) {
      await keepingAnAdmin(
        db.batch([
          db.update(people).set({ role }).where(eq(people.id, personId)),
          // Only an admin makes links, and those of a former admin must not work again after a promotion.
          db.delete(invitations).where(eq(invitations.invitedBy, personId)),
          auditEntry(services, caller, "people.setRole", email, `from ${before} to ${role}`),
        ]),
      );
    }
    return { email, role };
  },
});
