import { z } from "zod";
import { issueLink } from "../../access/joining.ts";
import { requirePersonRow } from "../../access/team.ts";
import { defineOperation } from "../operation.ts";
import { grantsAccess, link, rowId } from "./shapes.ts";

export const peopleResetPassword = defineOperation({
  id: "people.resetPassword",
  title: "Reset a password",
  description: "Makes a link with which a person chooses a new password. It works once, for a day.",
  needs: "govern",
  hints: grantsAccess,
  input: z.strictObject({ personId: rowId }),
  output: link,
  async handler({ personId }, context) {
    return issueLink(context, (await requirePersonRow(context.services, personId)).email);
  },
});
