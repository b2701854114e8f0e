import { z } from "zod";
import type { Connector } from "../../connectors/contract/connector.ts";
import { applyOn } from "../../proposals/apply.ts";
import { applyView } from "../../proposals/views.ts";
import { requireConnection } from "../../state/connections.ts";
import { defineOperation } from "../operation.ts";

const input = z.strictObject({ connection: z.string(), proposalId: z.string().optional() });

export function applyOperation({ id, title }: Connector) {
  return defineOperation({
    id: `${id}.apply`,
    title: `Apply approved ${title} writes`,
    description: "Sends approved proposals in order, up to proposalId; stops at one that waits. Safe to repeat.",
    needs: "write",
    connector: id,
    hints: { readOnly: false, destructive: true, idempotent: true, openWorld: true },
    input,
    output: applyView,
    async handler({ connection: name, proposalId }, context) {
      return applyOn(context, await requireConnection(context.services, context.caller, name, id), proposalId);
    },
  });
}
