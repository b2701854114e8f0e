#!/usr/bin/env node
import { isCheckout, requireBuild, requireDependencies, requireNode } from "./launch.js";

await requireNode(import.meta.filename);
if (isCheckout) {
  requireDependencies();
  await requireBuild();
}
await import(new URL("../dist/cli/main.js", import.meta.url).href);
