import { z } from "zod";
import { applyOn } from "../../proposals/apply.ts";
import { decide } from "../../proposals/decisions.ts";
import { applyErasure } from "../../proposals/erasure/apply.ts";
import { isErasure } from "../../proposals/erasure/views.ts";
import { viewOf } from "../../proposals/reading.ts";
import { requireProposal } from "../../proposals/store.ts";
import { applyView, proposalView } from "../../proposals/views.ts";
import { requireConnection } from "../../state/connections.ts";
import { defineOperation } from "../operation.ts";

export const proposalsDecide = defineOperation({
  id: "proposals.decide",
  title: "Approve or reject a proposal",
  description: "Records a person's decision on the digest that they saw. An approval can be rejected until it is sent.",
  needs: "decide",
  mcp: false,
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: true },
  input: z.strictObject({
    proposalId: z.string(),
    digest: z.string(),
    decision: z.enum(["approve", "approve_and_apply", "reject"]),
    note: z.string().max(1000).optional(),
  }),
  output: proposalView.extend({ apply: applyView.optional() }),
  async handler({ decision, ...input }, context) {
    const { services, caller } = context;
    const proposal = await decide(context, { ...input, approve: decision !== "reject" });
    if (decision !== "approve_and_apply") return viewOf(context, proposal);
    if (isErasure(proposal)) return viewOf(context, await applyErasure(context, proposal.id));
    const apply = await applyOn(context, await requireConnection(services, caller, proposal.connection), proposal.id);
    return { ...(await viewOf(context, await requireProposal(services, caller, proposal.id))), apply };
  },
});
