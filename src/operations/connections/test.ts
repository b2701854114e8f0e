import { z } from "zod";
import { changedConfig, configInput, testConfig, testView } from "../../connections/test.ts";
import { requireConnection } from "../../state/connections.ts";
import { defineOperation, readsProvider } from "../operation.ts";

export const connectionsTest = defineOperation({
  id: "connections.test",
  title: "Test a connection",
  description: "Checks a connection against its provider. With config, tries that change and stores nothing.",
  needs: "admin",
  mcp: false,
  hints: readsProvider,
  input: z.strictObject({ name: z.string(), connector: z.string().optional(), config: configInput.optional() }),
  output: testView,
  async handler(input, { services, caller }) {
    const connection = await requireConnection(services, caller, input.name);
    const { config } = await changedConfig(services, connection, input);
    const { account, warnings } = await testConfig(services, connection, config);
    return { name: connection.name, connector: connection.connector, account, warnings };
  },
});
