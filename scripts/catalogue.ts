// Bundled and run by the build, which saves what it exports.
import { z } from "zod";
import { version } from "../package.json";
import type { Catalogue, Schema } from "../src/cli/catalogue.ts";
import { secretFields } from "../src/connections/open.ts";
import { connectors } from "../src/connectors/registry.ts";
import { reachesTokens } from "../src/operations/catalogue.ts";
import { operations } from "../src/operations/registry.ts";

const jsonSchema = (schema: z.ZodType) =>
  z.toJSONSchema(schema, { io: "input", unrepresentable: "any", target: "draft-7" }) as Schema;

export const catalogue: Catalogue = {
  version,
  operations: operations
    .filter(reachesTokens)
    .map(({ id, title, description, needs, input }) => ({ id, title, description, needs, input: jsonSchema(input) })),
  connectors: connectors.map((connector) => ({
    id: connector.id,
    title: connector.title,
    setup: connector.setup,
    config: jsonSchema(connector.config),
    secrets: secretFields(connector),
  })),
};
