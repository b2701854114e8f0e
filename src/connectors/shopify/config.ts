import { z } from "zod";

const SHOP = /^(?:https:\/\/)?([a-z0-9][a-z0-9-]*)(?:\.myshopify\.com\/?)?$/i;

export const shopifyConfig = z
  .strictObject({
    shop: z
      .string()
      .regex(SHOP, "give the shop's own address, such as example.myshopify.com, not a custom domain")
      .meta({ title: "Shop", description: "example.myshopify.com" }),
    clientId: z.string().min(1).optional().meta({ title: "Client ID" }),
    clientSecret: z.string().min(1).optional().meta({ title: "Client secret", secret: true }),
    accessToken: z
      .string()
      .min(1)
      .optional()
      .meta({ title: "Access token", description: "Only for a custom app made in the admin", secret: true }),
    webhookSecret: z
      .string()
      .min(16)
      .optional()
      .meta({ title: "Webhook secret", description: "Only for webhooks made in the admin", secret: true }),
    baseUrl: z.url().optional().meta({ title: "API address", description: "Only for a proxy or a simulator" }),
  })
  .refine(
    ({ clientId, clientSecret, accessToken }) => (accessToken ? !clientId && !clientSecret : clientId && clientSecret),
    "give either clientId and clientSecret, or accessToken",
  );
export type ShopifyConfig = z.infer<typeof shopifyConfig>;

export function shopAddress({ shop, baseUrl }: ShopifyConfig): string {
  return baseUrl ?? `https://${shop.replace(SHOP, "$1").toLowerCase()}.myshopify.com`;
}
