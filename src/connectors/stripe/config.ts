import { z } from "zod";
import { otherAddress, plainKey, webhookSecret } from "../shared/header-config.ts";

export const stripeConfig = z.strictObject({
  apiKey: plainKey
    .refine((key) => !key.startsWith("pk_"), "this is a publishable key; give a restricted key, which starts with rk_")
    .meta({ title: "Restricted key", secret: true }),
  webhookSecret: webhookSecret("Starts with whsec_"),
  baseUrl: otherAddress,
});
export type StripeConfig = z.infer<typeof stripeConfig>;

export function stripeAddress({ baseUrl }: StripeConfig): string {
  return baseUrl?.replace(/\/v1\/?$/, "") ?? "https://api.stripe.com";
}
