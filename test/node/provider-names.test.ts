import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectors } from "../../src/connectors/registry.ts";

const src = join(import.meta.dirname, "../../src");
const files = globSync("**/*.*", { cwd: src }).map((file) => file.replaceAll("\\", "/"));

/** These connectors are named after a format or a protocol, so only an import from their folder counts. */
const GENERIC = ["csv", "http"];

test.for(connectors.map(({ id }) => id))("only its folder, the registry, the recipes and the sample name %s", (id) => {
  const allowed = [`connectors/${id}/`, "connectors/registry.ts", "recipes/", "cli/sample/"];
  const name = new RegExp(GENERIC.includes(id) ? `(\\.|connectors)/${id}/` : id, "i");
  const naming = files.filter((file) => name.test(`${file} ${readFileSync(join(src, file), "utf8")}`));

  expect(naming).toContain("connectors/registry.ts");
  expect(naming.filter((file) => !allowed.some((prefix) => file.startsWith(prefix)))).toEqual([]);
});
