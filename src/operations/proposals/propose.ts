import { z } from "zod";
import { parseJsonInput } from "../../access/json-input.ts";
import type { Connector } from "../../connectors/contract/connector.ts";
import { propose } from "../../proposals/propose.ts";
import { viewOf } from "../../proposals/reading.ts";
import { proposalView } from "../../proposals/views.ts";
import { requireConnection } from "../../state/connections.ts";
import { defineOperation } from "../operation.ts";

const input = z.strictObject({
  connection: z.string(),
  action: z.string(),
  input: z.preprocess(
    (value) => (typeof value === "string" ? parseJsonInput(value, "input") : value),
    z.record(z.string(), z.unknown()),
  ),
  reason: z.string().max(1000).optional().describe("Shown to the approver"),
  requestKey: z.string().min(1).max(200).optional().describe("Makes a retry return the same proposal"),
});

const output = proposalView.pick({ proposalId: true, status: true, summary: true, approvalUrl: true, next: true });

export function proposeOperation({ id, title }: Connector) {
  return defineOperation({
    id: `${id}.propose`,
    title: `Propose a ${title} write`,
    description: `Proposes one ${title} write for a person to approve at approvalUrl; sends nothing. Actions and their inputs: connections_describe.`,
    needs: "write",
    connector: id,
    hints: { readOnly: false, destructive: false, idempotent: false, openWorld: true },
    input,
    output,
    async handler({ connection: name, ...request }, context) {
      const connection = await requireConnection(context.services, context.caller, name, id);
      return output.parse(await viewOf(context, await propose(context, connection, request)));
    },
  });
}
