import { z } from "zod";
import { withdraw } from "../../proposals/decisions.ts";
import { proposalStatus } from "../../proposals/views.ts";
import { defineOperation } from "../operation.ts";

export const proposalsWithdraw = defineOperation({
  id: "proposals.withdraw",
  title: "Withdraw a proposal",
  description: "Calls off a proposal that has not been sent.",
  needs: "write",
  hints: { readOnly: false, destructive: false, idempotent: true, openWorld: false },
  input: z.strictObject({ proposalId: z.string() }),
  output: z.object({ proposalId: z.string(), status: proposalStatus }),
  async handler({ proposalId }, context) {
    return { proposalId, status: (await withdraw(context, proposalId)).status };
  },
});
