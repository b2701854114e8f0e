import type Stripe from "stripe";
import { z } from "zod";
import { type Action, defineAction } from "../contract/action.ts";
import { flatten, pickColumns } from "../shared/columns.ts";
import type { StripeApi } from "./api.ts";
import { customers } from "./customers.ts";
import { idWith, requireObject, WHILE_KEY_LASTS } from "./writes.ts";

const text = (max: number) => z.string().min(1, "use null to clear a field").max(max).nullable().optional();
const line = z.string().min(1).max(500).optional();
const ADDRESS = { line1: line, line2: line, city: line, state: line, postal_code: line, country: line };

const input = z
  .strictObject({
    customerId: idWith("cus"),
    email: z.email().max(512).nullable().optional(),
    name: text(256),
    phone: text(20),
    description: text(350),
    address: z.strictObject(ADDRESS).nullable().optional().describe("Replaces the whole address"),
    metadata: z
      .record(
        z.string().regex(/^[^[\]]{1,40}$/, "a key is 1 to 40 characters, without square brackets"),
        z.string().min(1, "use null to remove a key").max(500).nullable(),
      )
      // Stripe takes an empty `metadata` for "remove every key".
      .refine((keys) => Object.keys(keys).length > 0 && Object.keys(keys).length <= 50, "name 1 to 50 keys")
      .optional()
      .describe("Other keys stay; null removes one"),
  })
  .refine((given) => Object.keys(given).length > 1, "name at least one field to change");
type Input = z.infer<typeof input>;

/** Every line, so that the result is the same whether Stripe merges an address or replaces it. */
function wholeAddress(address: Input["address"]) {
  const names = Object.keys(ADDRESS) as (keyof typeof ADDRESS)[];
  return address === undefined ? [] : names.map((name) => [name, address?.[name] ?? null] as const);
}

function paramsOf({ email, name, phone, description, address, metadata }: Input): Stripe.CustomerUpdateParams {
  const cleared = (value: string | null | undefined) => (value === null ? "" : value);
  return {
    email: cleared(email),
    name: cleared(name),
    phone: cleared(phone),
    description: cleared(description),
    address:
      address === null ? "" : Object.fromEntries(wholeAddress(address).map(([key, value]) => [key, value ?? ""])),
    metadata,
  };
}

async function changeOf(api: StripeApi, { customerId, address, metadata = {}, ...plain }: Input) {
  const customer = await api.find<Stripe.Customer>(`/v1/customers/${customerId}`);
  if (!customer) return { label: customerId, before: null, after: null };
  const lines = wholeAddress(address).map(([name, value]) => [`address_${name}`, value]);
  const after = { ...plain, ...Object.fromEntries(lines) };
  const { id, ...before } = flatten(pickColumns(customers.columns, Object.keys(after)), customer);
  for (const [key, value] of Object.entries(metadata)) {
    before[`metadata.${key}`] = customer.metadata[key] ?? null;
    after[`metadata.${key}`] = value;
  }
  return { label: `${customer.name ?? customer.email ?? "Customer"} (${id})`, before, after };
}

export function updateCustomer(api: StripeApi): Action {
  return defineAction({
    description: "Change a customer's details. Null clears a field, and a field left out stays.",
    input,
    risk: "medium",
    repeat: WHILE_KEY_LASTS,
    summary: ({ customerId, ...changes }) => `Change ${Object.keys(changes).join(", ")} of the customer ${customerId}`,
    check: async ({ customerId }) => void (await requireObject(api, "customers", customerId)),
    async preview(given) {
      const change = await changeOf(api, given);
      const notes = change.before && given.email ? ["Invoices and receipts will go to the new address."] : undefined;
      return { changes: [change], notes };
    },
    async *replaces(given) {
      yield await changeOf(api, given);
    },
    async touches(given) {
      const { before, after } = await changeOf(api, given);
      return before ? [{ stream: "customers", identity: { match: given.customerId }, before, after }] : [];
    },
    async run(given, { idempotencyKey }) {
      const path = `/v1/customers/${given.customerId}`;
      const { id } = await api.write<Stripe.Customer>("POST", path, idempotencyKey, paramsOf(given));
      return { httpStatus: 200, reply: { id } };
    },
  });
}
