import { z } from "zod";

export const stripeConfig = z.strictObject({
  apiKey: z
    .string()
    .min(1)
    .refine((key) => !key.startsWith("pk_"), "this is a publishable key; give a restricted key, which starts with rk_")
    .meta({ title: "Restricted key", secret: true }),
  webhookSecret: z
    .string()
    .min(16)
    .optional()
    .meta({ title: "Webhook signing secret", description: "Starts with whsec_", secret: true }),
  baseUrl: z.url().optional().meta({ title: "API address", description: "Only for a proxy or a simulator" }),
});
export type StripeConfig = z.infer<typeof stripeConfig>;

export function stripeAddress({ baseUrl }: StripeConfig): string {
  return baseUrl?.replace(/\/v1\/?$/, "") ?? "https://api.stripe.com";
}
