// Captures the state that a release writes: node test/upgrade/capture.ts <path of its built checkout>
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { withPostgres } from "../../scripts/postgres.js";
import { giveUp } from "../../scripts/programs.js";
import { packageRoot } from "../../src/cli/paths.ts";
import { writeFixture } from "./fixture.ts";
import { playHistory } from "./history.ts";
import { clockFrom, createInstallation } from "./installation.ts";
import { startProviders } from "./providers.ts";

/** In the past, so that PostgreSQL, which keeps the real time, takes no row for one from the future. */
const START = "2026-06-01T09:00:00Z";

const checkout = resolve(process.argv[2] ?? giveUp("Give the path of the release's checkout."));
if (!existsSync(join(checkout, "dist", "worker"))) giveUp(`${checkout} is not built. Run \`npm run build\` there.`);
const { version } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));

await withPostgres(async () => {
  const clock = clockFrom(START);
  const providers = await startProviders(clock);
  const installation = createInstallation(checkout, clock, providers);
  try {
    await installation.start();
    const held = await playHistory(installation, providers);
    await installation.stop();
    const commit = execFileSync("git", ["-C", checkout, "rev-parse", "--short", "HEAD"], { encoding: "utf8" }).trim();
    const directory = writeFixture(version, {
      client: { commit, capturedAt: new Date(clock.now()).toISOString(), ...held },
      storage: await installation.dump(),
      providers: await providers.save(),
    });
    const biome = join(packageRoot, "node_modules", "@biomejs", "biome", "bin", "biome");
    execFileSync(process.execPath, [biome, "format", "--write", directory], { cwd: packageRoot });
    console.log(`Wrote ${directory}`);
    return 0;
  } finally {
    await installation.remove();
    await providers.shop.drop();
  }
});
