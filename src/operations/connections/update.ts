import { z } from "zod";
import { approvalsText, effectsView } from "../../connections/effects.ts";
import { configInput, testView } from "../../connections/test.ts";
import { OperationError } from "../../errors.ts";
import { auditEntry } from "../../state/audit.ts";
import { changeConnection } from "../../state/connections.ts";
import { defineOperation } from "../operation.ts";
import { prepareChange } from "./change.ts";

export const connectionsUpdate = defineOperation({
  id: "connections.update",
  title: "Change a connection",
  description:
    "Tests, then stores, the given config fields and named entries; null removes one. A new address needs the " +
    "secrets again. A change that voids approvals needs confirm, and undoing it brings them back.",
  needs: "admin",
  mcp: false,
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: true },
  input: z.strictObject({
    name: z.string(),
    connector: z.string().optional(),
    config: configInput,
    confirm: z.boolean().optional().describe("store the change even if it voids approvals"),
  }),
  output: testView.extend({ approvalsVoided: z.boolean(), ...effectsView.shape }),
  async handler(input, context) {
    const { services, caller } = context;
    const { before, after, config, tested, effects, removals, statements, unchanged } = await prepareChange(
      context,
      input,
    );
    const [voided, restored] = [approvalsText(effects.voids), approvalsText(effects.restores)];
    if (voided && !input.confirm) {
      throw new OperationError(
        "confirmation_required",
        [`Nothing was stored, because this change would void ${voided}.`, ...removals].join(" "),
        "To store it, send it again with confirm: true, or --confirm on the command line. Undoing it brings them back.",
      );
    }
    const changed = `Changed ${Object.keys(input.config).join(", ") || "nothing"}.`;
    const detail = [changed, voided && `Voided ${voided}.`, restored && `Restored ${restored}.`].filter(Boolean);
    const audit = auditEntry(services, caller, "connections.update", before.name, detail.join(" "));
    const sealedConfig = await services.sealer.seal(JSON.stringify(config), before.id);
    await changeConnection(services, before, { ...after, sealedConfig }, [audit, ...statements], unchanged);
    return { ...tested, approvalsVoided: voided !== "", ...effects };
  },
});
