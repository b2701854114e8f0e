import { z } from "zod";
import { issueLink } from "../../access/joining.ts";
import { emailAddress, findPerson } from "../../access/passwords.ts";
import { OperationError } from "../../errors.ts";
import { defineOperation } from "../operation.ts";
import { grantsAccess, link, role } from "./shapes.ts";

export const peopleInvite = defineOperation({
  id: "people.invite",
  title: "Invite a person",
  description: "Makes a link that works once, for seven days. It replaces any earlier link for that address.",
  needs: "govern",
  hints: grantsAccess,
  input: z.strictObject({ email: emailAddress, role }),
  output: link,
  async handler({ email, role }, context) {
    if (await findPerson(context.services, email)) {
      const next = "Change their role, or reset their password.";
      throw new OperationError("conflict", `${email} already has an account.`, next);
    }
    return issueLink(context, email, role);
  },
});
