// What a sync adds to a Brevo account beside its own records, for its plan to say.
import type { Notice, Target } from "../contract/destination.ts";
import { DIRECT_REQUESTS } from "./contacts/routing.ts";
import { HOLDING_LIST } from "./lists.ts";

const ofUnknownBuyers = {
  block: {
    summary: "A buyer who is not a contact yet is created as a blocked contact.",
    detail: "They get no campaign until they consent, and deleting the sync does not remove them.",
  },
  subscribe: {
    summary: "A buyer who is not a contact yet is created as a contact who can be mailed.",
    detail:
      "A buyer who was blocked until they consent becomes mailable too. Approve only if all buyers have consented.",
  },
  unlink: {
    summary: "A buyer who is not a contact yet is left off the order.",
    detail: "Such orders go to one guest contact with no address, which is created for them.",
  },
};

export function ofOrders({ fields, options }: Target<{ unknownBuyers?: keyof typeof ofUnknownBuyers }>): Notice[] {
  const { unknownBuyers = "block" } = options;
  const namesBuyers = fields.includes("email") || fields.includes("identifiers");
  if (!namesBuyers) return [{ ...ofUnknownBuyers.unlink, summary: "The orders name no buyer." }];
  const consenting = {
    summary: "A buyer for whom buyerSubscribed is true becomes a contact who can be mailed.",
    detail: "Someone who has opted out stays blocked.",
  };
  const tellsConsent = fields.includes("buyerSubscribed") && unknownBuyers !== "subscribe";
  return [ofUnknownBuyers[unknownBuyers], ...(tellsConsent ? [consenting] : [])];
}

/** A contact that is written blocked joins none of the sync's lists. */
export function ofContacts(
  { fields, options, updatesOnly }: Target<{ lists?: string[]; listIds?: number[] }>,
  mostInserts: number,
): Notice[] {
  const allJoin = Boolean(options.lists?.length || options.listIds?.length) && !fields.includes("emailBlacklisted");
  if (allJoin || updatesOnly || mostInserts <= DIRECT_REQUESTS) return [];
  const summary = `New contacts that join no list can be put on the list “${HOLDING_LIST}”.`;
  const detail =
    "Brevo imports only into a list, so that one is created if need be. Do not mail it; it can be deleted.";
  return [{ summary, detail }];
}
