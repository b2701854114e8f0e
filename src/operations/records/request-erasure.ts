import { z } from "zod";
import { requestErasure } from "../../proposals/erasure/request.ts";
import { viewOf } from "../../proposals/reading.ts";
import { proposalView } from "../../proposals/views.ts";
import { requirePerson } from "../../records/person.ts";
import { defineOperation } from "../operation.ts";
import { personMatch, requireEveryConnection } from "./inputs.ts";

const output = proposalView.pick({ proposalId: true, status: true, approvalUrl: true, erasure: true, next: true });

export const recordsRequestErasure = defineOperation({
  id: "records.requestErasure",
  title: "Request an erasure",
  description: "Asks an admin to erase a person from every connection.",
  needs: "write",
  hints: { readOnly: false, destructive: false, idempotent: true, openWorld: true },
  input: z.strictObject({ match: personMatch, reason: z.string().max(1000).optional() }),
  output,
  async handler({ match, reason }, context) {
    requireEveryConnection(context.caller);
    return output.parse(await viewOf(context, await requestErasure(context, requirePerson(match), reason)));
  },
});
