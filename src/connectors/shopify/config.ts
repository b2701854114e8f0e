import { z } from "zod";
import { otherAddress, plainKey, webhookSecret } from "../shared/header-config.ts";

const SHOP = /^(?:https:\/\/)?([a-z0-9][a-z0-9-]*)(?:\.myshopify\.com\/?)?$/i;

export const shopifyConfig = z
  .strictObject({
    shop: z
      .string()
      .trim()
      .regex(SHOP, "give the shop's own address, such as example.myshopify.com, not a custom domain")
      .meta({ title: "Shop", description: "example.myshopify.com" }),
    clientId: plainKey.optional().meta({ title: "Client ID" }),
    clientSecret: plainKey.optional().meta({ title: "Client secret", secret: true }),
    accessToken: plainKey
      .optional()
      .meta({ title: "Access token", description: "Only for a custom app made in the admin", secret: true }),
    webhookSecret: webhookSecret("Only for webhooks made in the admin"),
    baseUrl: otherAddress,
  })
  .refine(
    ({ clientId, clientSecret, accessToken }) => (accessToken ? !clientId && !clientSecret : clientId && clientSecret),
    "give either clientId and clientSecret, or accessToken",
  );
export type ShopifyConfig = z.infer<typeof shopifyConfig>;

export function shopAddress({ shop, baseUrl }: ShopifyConfig): string {
  return baseUrl ?? `https://${shop.replace(SHOP, "$1").toLowerCase()}.myshopify.com`;
}
