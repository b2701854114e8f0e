import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";

const postgresUrl = process.env.TEST_POSTGRES_URL;
/** A local Hyperdrive binding needs a password, even where the server asks for none. */
const hyperdrives = postgresUrl && {
  HYPERDRIVE: Object.assign(new URL(postgresUrl), { password: new URL(postgresUrl).password || "unused" }).href,
};

const workerd = cloudflareTest({
  wrangler: { configPath: "./wrangler.toml" },
  remoteBindings: false,
  miniflare: {
    bindings: {
      LOCAL_MODE: "true",
      SEALING_KEY: "test-sealing-key-0123456789abcdefghijklmnop",
      SETUP_KEY: "test-setup-key-0123456789abcdefghijklmnopqr",
      TEST_POSTGRES_URL: postgresUrl ?? "",
    },
    ...(hyperdrives && { hyperdrives }),
    // No test reaches the network: a request that no simulator claims ends here.
    outboundService: (request) => new Response(`No simulator serves ${request.url}`, { status: 502 }),
  },
});

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    silent: "passed-only",
    projects: [
      {
        extends: true,
        plugins: [workerd],
        // With the cache, all of a file's modules can go to workerd in one message, and workerd limits its size.
        test: { name: "worker", include: ["test/worker/**/*.test.ts"], fsModuleCache: false },
      },
      { extends: true, test: { name: "node", include: ["test/node/**/*.test.ts"] } },
      {
        extends: true,
        test: {
          name: "pooler",
          include: ["test/node/postgres/{source,cursor,keys,destination,restrictions,actions}.test.ts"],
          globalSetup: "test/support/pooler.ts",
        },
      },
      {
        extends: true,
        test: { name: "e2e", include: ["test/e2e/**/*.test.ts"], globalSetup: "test/support/build.ts" },
      },
    ],
  },
});
