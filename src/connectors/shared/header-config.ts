import { z } from "zod";

export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, "not a header's name");

/** Headers that an admin supplies. They usually hold a key, so they are secret as a whole. */
export const secretHeaders = z
  .record(headerName, z.string().regex(/^[\t\x20-\x7e]{0,8192}$/, "a header's value is one line of ASCII"))
  .meta({ secret: true, title: "Headers", description: 'Sent with every request: {"Authorization": "Bearer …"}' });

/** `fetch` refuses an address with a password in it. */
export const webAddress = z
  .url({ protocol: /^https?$/, error: "give a whole address that starts with https://", abort: true })
  .max(4000)
  .refine((url) => !new URL(url).username && !new URL(url).password, "put credentials in headers, not in the address");

/** A key that is sent in a header. One that is pasted often brings a line break along. */
export const plainKey = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, "a key is one word of plain characters");

/** Where a provider's API is, if not in its usual place. */
export const otherAddress = webAddress
  .optional()
  .meta({ title: "API address", description: "Only for a proxy or a simulator" });

/** What proves that an inbound webhook comes from the provider. */
export function webhookSecret(description: string) {
  const secret = plainKey.min(16, "a webhook secret has at least 16 characters");
  return secret.optional().meta({ secret: true, title: "Webhook secret", description });
}
