import type Stripe from "stripe";
import type { TestResult } from "../contract/connector.ts";
import { isFault, type ProviderError } from "../contract/provider-error.ts";
import type { StripeApi } from "./api.ts";
import type { StripeConfig } from "./config.ts";
import { resources } from "./streams.ts";

/** Stripe does not list a key's permissions, so each is tried. Write permissions cannot be tried without writing. */
export async function testAccount(api: StripeApi, { apiKey }: StripeConfig): Promise<TestResult> {
  const refusals: ProviderError[] = [];
  const refused = (error: unknown) => {
    if (!isFault(error, "account") || error.fault.reason !== "missing_scope") throw error;
    refusals.push(error);
    return undefined;
  };
  const account = await api.find<Stripe.Account>("/v1/account").catch(refused);
  const warnings: string[] = [];
  for (const name of [...resources.map(({ stream }) => stream), "prices", "events"]) {
    if (await api.list(`/v1/${name}`, { limit: 1 }).catch(refused)) continue;
    const loss = name === "events" ? ", so no sync can follow changes" : "";
    warnings.push(`The key cannot read ${name}${loss}. Give it that permission in Stripe's Dashboard, under API keys.`);
  }
  if (apiKey.startsWith("sk_")) {
    warnings.push("This is a secret key, which can do anything in the account. A restricted key is safer.");
  }
  // A key that may not read its account is still told which account refused it.
  const id = account?.id ?? /\bacct_\w+/.exec(refusals[0]?.fault.detail ?? "")?.[0];
  const name = account?.settings?.dashboard.display_name ?? account?.business_profile?.name ?? id ?? "Stripe";
  // Test data shares its account's id with live data.
  const test = /^[rs]k_test_/.test(apiKey);
  return { account: test ? `${name}, test mode` : name, accountId: id && (test ? `${id}:test` : id), warnings };
}
