// `npm run test:live`. It has no address or key of its own, and reaches only the account that it is given.
import { setTimeout as sleep } from "node:timers/promises";
import { checkAssumptions, describeFailedStart, PREFIX, suites } from "./run.ts";

const USAGE =
  "Set COUNTERSIGN_LIVE_URL and COUNTERSIGN_LIVE_KEY, then run: npm run test:live -- CONNECTOR [--permanent]\n" +
  `The connectors are ${Object.keys(suites).join(", ")}. See docs/live-tests.md.`;

function refuse(cause) {
  console.error(`${cause}\n${USAGE}`);
  process.exit(2);
}

const given = process.argv.slice(2);
const [connector, ...others] = given.filter((word) => word !== "--permanent");
const [address, key] = ["COUNTERSIGN_LIVE_URL", "COUNTERSIGN_LIVE_KEY"].map(
  (name) => process.env[name]?.trim() || refuse(`${name} is not set, and has no default.`),
);
if (!Object.hasOwn(suites, connector) || others.length > 0) refuse("Name one connector, and nothing but --permanent.");

const { protocol, hostname, host, password } = URL.parse(address) ?? {};
const loopback = ["127.0.0.1", "[::1]", "localhost"].includes(hostname);
const protocols = suites[connector].protocols ?? (loopback ? ["https:", "http:"] : ["https:"]);
if (!protocols.includes(protocol) || !hostname)
  refuse(`COUNTERSIGN_LIVE_URL must be a whole address that starts with ${protocols[0]}//.`);
if (password) refuse("COUNTERSIGN_LIVE_URL holds a password. Give it in COUNTERSIGN_LIVE_KEY instead.");

const interruption = new AbortController();
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(name, () => {
    console.error("Stopping once this check's records are removed.");
    interruption.abort(new Error("It was interrupted."));
  });
}

const { signal } = interruption;
const setting = {
  address,
  key,
  permanent: given.includes("--permanent"),
  signal,
  fetch,
  clock: { now: Date.now, sleep },
};
const results = [];
console.log(`Checking ${connector} at ${host}. The names of its records begin with ${PREFIX}.\n`);
try {
  for await (const result of checkAssumptions(connector, setting)) {
    results.push(result);
    console.log(`${result.verdict.padEnd(15)}${result.subject}: ${result.seen}`);
    for (const record of result.left) console.log(`${"not removed".padEnd(15)}${record}`);
  }
} catch (error) {
  console.error(`The checks could not start. ${describeFailedStart(connector, error)}`);
  process.exit(2);
}

const totals = [...Map.groupBy(results, ({ verdict }) => verdict)].map(([verdict, all]) => `${verdict}: ${all.length}`);
console.log(`\n${totals.join(", ")}`);
const wrong = results.some(({ verdict, left }) => ["does not hold", "error"].includes(verdict) || left.length > 0);
process.exitCode = wrong || signal.aborted ? 1 : 0;
