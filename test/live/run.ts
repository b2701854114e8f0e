import { randomBytes } from "node:crypto";
import { z } from "zod";
import { openTestConnection } from "../support/client.ts";
import { assumptionsOf } from "./assumptions.ts";
import { brevo } from "./brevo.ts";
import { hubspot } from "./hubspot.ts";
import { postgres } from "./postgres.ts";
import { shopify } from "./shopify.ts";
import { stripe } from "./stripe.ts";
import { notChecked } from "./verdicts.ts";

/** Each has `open`, which gives its API and proves the key, and `checks` by the first cell of their row in the docs. */
export const suites = { brevo, hubspot, postgres, shopify, stripe };

export const PREFIX = "countersign_live_";

/** The real `Host` of a connection, so that the checks send their requests as a sync does. */
function hostFor(name, key, { fetch, clock }) {
  const config = z.object({ key: z.string().meta({ secret: true }) });
  return openTestConnection({ id: name, config, open: (_, host) => host }, { key }, fetch, { clock }).client;
}

const USUAL_ADDRESSES = {
  brevo: "https://api.brevo.com/v3, with its /v3",
  hubspot: "https://api.hubapi.com",
  postgres: "postgres://user@host:6543/database",
  shopify: "https://example.myshopify.com",
  stripe: "https://api.stripe.com",
};

/** A connector's advice is about a connection, which this command does not have. */
export function describeError({ message, next }) {
  return [message, next?.includes("connections.update") ? "Check COUNTERSIGN_LIVE_KEY." : next].join(" ").trim();
}

/** The first request names no record, so unless the account refused it, the address is the likely cause. */
export function describeFailedStart(connector, error) {
  const { kind, status } = error.fault ?? {};
  const isElsewhere = (status >= 300 && status < 400) || status === 404 || status === 405;
  if (["throttled", "account"].includes(kind) && !isElsewhere) return describeError(error);
  return `${error.message} Check COUNTERSIGN_LIVE_URL, which is usually ${USUAL_ADDRESSES[connector]}.`;
}

/** What one check works with. `removals` collects what it has created. */
function toolsFor({ clock, signal }, removals) {
  const name = () => PREFIX + randomBytes(5).toString("hex");
  return {
    name,
    /** The domain is reserved, so nobody has this address. */
    email: () => `${name()}@example.com`,
    now: clock.now,
    /** Lets a timestamp in whole seconds move on. */
    nextSecond: () => clock.sleep(1100),
    created: (what, remove) => void removals.unshift({ what, remove }),
    /** Gives how long it took until `isThere`, or undefined if that took over `limitMs`. */
    async waitFor(isThere, limitMs) {
      const began = clock.now();
      for (let pause = 1000; !(await isThere()); pause = Math.min(pause * 2, 30_000)) {
        if (clock.now() - began >= limitMs) return undefined;
        await clock.sleep(pause);
        signal?.throwIfAborted();
      }
      return clock.now() - began;
    },
  };
}

async function attempt(check, api, setting) {
  const removals = [];
  const failure = (error) => ({ verdict: "error", seen: describeError(error) });
  const result = await check(api, toolsFor(setting, removals)).catch(failure);
  const left = [];
  for (const { what, remove } of removals)
    await remove().catch((error) => left.push(`${what}: ${describeError(error)}`));
  return { ...result, left };
}

/** Yields a result for each row of the connector's table. A check's records are removed however it ends. */
export async function* checkAssumptions(connector, setting) {
  const { address, key, permanent, signal } = setting;
  const { open, checks } = suites[connector];
  const api = await open(address, key, hostFor(connector, key, setting));
  try {
    for (const { subject, check, whyNot } of assumptionsOf(connector)) {
      if (signal?.aborted) return;
      const withheld = check === "permanent" && !permanent && "it leaves a record behind, so it needs --permanent";
      const reason = check === "never" ? whyNot : withheld;
      const result = reason ? notChecked(reason) : await attempt(checks[subject], api, setting);
      yield { subject, left: [], ...result };
    }
  } finally {
    await api.close?.();
  }
}
