// Checks the Shopify simulator against Shopify's published schema. The schema ships only inside a package that would
// install the whole Shopify CLI, so this fetches the one archive instead of making it a dependency.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { buildClientSchema, buildSchema, findBreakingChanges, type GraphQLSchema } from "graphql";
import { typeDefinitions } from "../simulators/shopify/schema.ts";
import { API_VERSION } from "../src/connectors/shopify/api.ts";

const PACKAGE = "@shopify/dev-mcp@1.16.0";

function publishedSchema(): GraphQLSchema {
  const cwd = mkdtempSync(join(tmpdir(), "shopify-schema-"));
  try {
    const archive = execFileSync("npm", ["pack", "--silent", PACKAGE], { cwd, encoding: "utf8" }).trim();
    const file = `package/dist/data/admin_${API_VERSION}.json.gz`;
    const packed = execFileSync("tar", ["-xzOf", archive, file], { cwd, maxBuffer: 64 * 1024 * 1024 });
    return buildClientSchema(JSON.parse(gunzipSync(packed).toString()).data, { assumeValid: true });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

function fieldsIn(schema: GraphQLSchema) {
  return Object.values(schema.getTypeMap())
    .filter(({ name }) => !name.startsWith("__"))
    .flatMap((type) => ("getFields" in type ? Object.values(type.getFields()) : []));
}

const [ours, published] = [buildSchema(typeDefinitions), publishedSchema()];
const served = new Set(fieldsIn(ours).map(String));
const faults = [
  ...findBreakingChanges(ours, published)
    .filter(({ type }) => !type.startsWith("DIRECTIVE"))
    .map(({ description }) => description),
  ...fieldsIn(published)
    .filter((field) => field.deprecationReason && served.has(String(field)))
    .map((field) => `${field} is deprecated.`),
];
console.log(faults.join("\n") || `All ${served.size} fields are in Shopify's ${API_VERSION} schema, none deprecated.`);
process.exitCode = faults.length > 0 ? 1 : 0;
