import { z } from "zod";
import { changedConfig, configInput, testConfig, testView } from "../../connections/test.ts";
import { voidProposalsOn } from "../../proposals/voiding.ts";
import { auditEntry } from "../../state/audit.ts";
import { changeConnection, requireConnection } from "../../state/connections.ts";
import { voidSyncsOn } from "../../state/syncs.ts";
import { defineOperation } from "../operation.ts";

export const connectionsUpdate = defineOperation({
  id: "connections.update",
  title: "Change a connection",
  description:
    "Tests, then stores, the given config fields; null removes one. A new address needs the secrets again. " +
    "A new address or account voids what was approved for the connection.",
  needs: "admin",
  mcp: false,
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: true },
  input: z.strictObject({ name: z.string(), connector: z.string().optional(), config: configInput }),
  output: testView.extend({ approvalsVoided: z.boolean() }),
  async handler(input, { services, caller }) {
    const connection = await requireConnection(services, caller, input.name);
    const { id, name, connector, generation } = connection;
    const { config, moved } = await changedConfig(services, connection, input);
    const { account, accountId = null, warnings } = await testConfig(services, connection, config);
    const voids = moved || accountId !== connection.accountId;
    const sealedConfig = await services.sealer.seal(JSON.stringify(config), id);
    const changed = `Changed ${Object.keys(input.config).join(", ") || "nothing"}.`;
    const detail = voids ? `${changed} The address or account is new, so approvals are void.` : changed;
    await changeConnection(
      services,
      connection,
      { sealedConfig, account, accountId, ...(voids && { generation: generation + 1, automaticActions: [] }) },
      [
        auditEntry(services, caller, "connections.update", name, detail),
        ...(voids ? [voidProposalsOn(services, caller, connection), voidSyncsOn(services, name)] : []),
      ],
    );
    return { name, connector, account, warnings, approvalsVoided: voids };
  },
});
