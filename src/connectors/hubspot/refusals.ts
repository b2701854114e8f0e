import { z } from "zod";

const context = z.record(z.string(), z.array(z.string()).catch([])).nullish();

/** HubSpot promises none of these fields. */
export const hubspotError = z
  .object({
    message: z.string(),
    category: z.string(),
    policyName: z.string(),
    context,
    errors: z.array(z.object({ code: z.string().nullish(), context })).nullable(),
  })
  .partial();
export type HubspotError = z.infer<typeof hubspotError>;

const REASONS: [RegExp, string][] = [
  [/^PROPERTY_DOESNT_EXIST/, "unknown_property"],
  [/^READ_ONLY/, "read_only_property"],
  [/^INVALID_EMAIL/, "invalid_email"],
  [/^INVALID_OPTION/, "invalid_option"],
  [/^INVALID_/, "invalid_value"],
  [/REQUIRED/, "missing_required"],
  [/^CONFLICT/, "duplicate_value"],
  [/^OBJECT_NOT_FOUND/, "not_found"],
];

/** Our own code for a refusal, with the property at fault. The details can also come as JSON inside the message. */
export function refusalReason({ errors, category, message = "" }: HubspotError): string {
  const quoted = (name: string) => new RegExp(`"${name}":"(\\w{1,100})"`).exec(message)?.[1];
  const code = errors?.[0]?.code ?? quoted("error") ?? category ?? "";
  const reason = REASONS.find(([pattern]) => pattern.test(code))?.[1] ?? "refused";
  const property = errors?.[0]?.context?.propertyName?.[0] ?? quoted("name");
  return property && /^\w{1,100}$/.test(property) ? `${reason}:${property}` : reason;
}
