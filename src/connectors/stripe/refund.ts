import type Stripe from "stripe";
import { z } from "zod";
import { OperationError } from "../../errors.ts";
import { type Action, defineAction } from "../contract/action.ts";
import type { StripeApi } from "./api.ts";
import { moneyText } from "./money.ts";
import { charges } from "./sales.ts";
import { idWith, requireObject, WHILE_KEY_LASTS } from "./writes.ts";

/** The amount is always stated, so that a person approves a sum and not "whatever is left by then". */
const input = z.strictObject({
  chargeId: idWith("ch", "py"),
  amountMinor: z.int().positive().describe("In the smallest unit, like the charge's amount_minor: 1250 for 12.50 EUR"),
  currency: z.string().length(3).toLowerCase().describe("The charge's currency"),
  reason: z.enum(["duplicate", "fraudulent", "requested_by_customer"]).optional(),
});

function objection(charge: Stripe.Charge, { amountMinor, currency }: z.infer<typeof input>): string | undefined {
  if (charge.currency !== currency) return `The charge is in ${charge.currency.toUpperCase()}.`;
  if (charge.status !== "succeeded" || !charge.captured) return "The charge has not been paid.";
  const left = charge.amount_captured - charge.amount_refunded;
  return amountMinor > left ? `Only ${moneyText(left, currency)} of the charge is left to refund.` : undefined;
}

export function refund(api: StripeApi): Action {
  return defineAction({
    description: "Refund all or part of a charge.",
    input,
    risk: "high",
    repeat: WHILE_KEY_LASTS,
    hazards: () => ["moves_money"],
    summary: ({ chargeId, amountMinor, currency }) =>
      `Refund ${moneyText(amountMinor, currency)} of the charge ${chargeId}`,
    async check(given) {
      const message = objection(await requireObject(api, "charges", given.chargeId), given);
      if (message) throw new OperationError("invalid_input", message, 'Read the charge with stripe.read on "charges".');
    },
    async preview(given) {
      const charge = await api.find<Stripe.Charge>(`/v1/charges/${given.chargeId}`);
      if (!charge) return { changes: [{ label: given.chargeId, before: null, after: null }] };
      const text = (minor: number) => moneyText(minor, charge.currency);
      const label = `${text(charge.amount)} paid by ${charges.columns.email?.value(charge) ?? "a guest"} (${charge.id})`;
      const before = { refunded: text(charge.amount_refunded) };
      const after = { refunded: text(charge.amount_refunded + given.amountMinor) };
      const notes = [
        objection(charge, given),
        "Stripe may email the customer about the refund.",
        given.reason === "fraudulent" ? "Stripe will also block this card and address." : undefined,
      ];
      return { changes: [{ label, before, after }], notes: notes.filter((note) => note !== undefined) };
    },
    async run({ chargeId: charge, amountMinor: amount, reason }, { idempotencyKey }) {
      const params: Stripe.RefundCreateParams = { charge, amount, reason };
      const { id, status } = await api.write<Stripe.Refund>("POST", "/v1/refunds", idempotencyKey, params);
      if (status !== "failed" && status !== "canceled") return { httpStatus: 200, reply: { id, status } };
      const next = "Look the charge up in Stripe's Dashboard.";
      throw api.host.error({ kind: "refused", reason: "refund_failed", summary: "the refund failed.", next });
    },
  });
}
