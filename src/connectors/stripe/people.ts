import type Stripe from "stripe";
import { mentionsOf } from "../../records/mentions.ts";
import { isPerson } from "../../records/person.ts";
import type { People, Treatment } from "../contract/people.ts";
import { isMissing, type StripeApi } from "./api.ts";
import { bestStatus } from "./customers.ts";

/** For what Stripe cannot filter: customers by phone number, and charges that have no customer. */
const PAGES = 10;
const REDACT =
  "Stripe keeps this after the customer is deleted. If it need not be kept, remove the person's data with a redaction job, or ask Stripe's support.";

export function stripePeople(api: StripeApi): People {
  return {
    async find(person, search) {
      const { kind, value } = person;
      const where = kind === "email" ? [{ field: "email", op: "eq" as const, value }] : [];
      const customers = await search.read("customers", { where, pages: PAGES });
      const ids = customers.filter((each) => isPerson(person, each[kind])).map(({ id }) => id);
      for (const id of ids) {
        for (const stream of ["subscriptions", "invoices", "charges"]) {
          const where = [{ field: "customer_id", op: "eq" as const, value: id }];
          await search.read(stream, { where, holds: (record) => record.customer_id === id });
        }
      }
      if (kind === "email") await search.read("charges", { holds: mentionsOf(value), pages: PAGES });
    },

    async plan(person, stream, records) {
      const treatments: Treatment[] = [];
      for (const id of records.map((record) => String(record.id))) {
        const byHand = (note: string): Treatment => ({ id, effect: "by_hand", note });
        const customer =
          stream === "customers" &&
          (await api.find<Stripe.Customer>(`/v1/customers/${id}`, { "expand[]": "subscriptions" }));
        // Search trails a delete.
        if (customer === undefined) treatments.push({ id, effect: "follows", note: "It is already deleted." });
        else if (!customer) treatments.push(byHand(REDACT));
        else if (!isPerson(person, customer[person.kind]))
          treatments.push(byHand("This customer only mentions them. Edit it in Stripe."));
        else if (bestStatus(customer))
          treatments.push(
            byHand("Deleting this customer would cancel a running subscription. Cancel that first, then ask again."),
          );
        else
          treatments.push({ id, effect: "delete", note: "The customer is deleted with its saved cards.", target: id });
      }
      return treatments;
    },

    async erase({ targets }, idempotencyKey) {
      for (const id of targets) {
        await api.write("DELETE", `/v1/customers/${id}`, `${idempotencyKey}:${id}`).catch((error) => {
          if (!isMissing(error)) throw error;
        });
      }
    },
  };
}
