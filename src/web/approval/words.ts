// The engine words its reasons and refusals for an agent. These are the ones that a person needs in other words.
import { explainReason, explainSkip } from "../../engine/mapping/reasons.ts";
import type { Fault } from "../design/fault.tsx";

/** `%` stands for the field that the reason names. */
const reasons = new Map(
  Object.entries({
    ambiguous_number:
      "The value for % is written like 1,234, which has two readings. Have the sync say which sign marks the decimals.",
    invalid_boolean:
      "The value for % is neither yes nor no. Correct it at the source, or have the sync translate that value.",
    ambiguous_date:
      "The date for % has more than one reading. Give it a four-digit year, and have the sync say how its dates are written.",
    phone_needs_country:
      "The phone number for % has no country code. Add one at the source, or have the sync say which country its numbers are from.",
    invalid_option:
      "The value for % is not one that the destination offers. Add it there, or have the sync translate that value.",
    invalid_array: "The value for % is not a list of items. Correct it at the source.",
    invalid_match: "The destination cannot be asked for it under this name, so it was not deleted. Delete it there.",
    duplicate_left_out:
      "Another record already has this value for %, so this one was saved without it. Merge the two, or change one. If the source is right, try the rejected records again.",
    superseded:
      "Another source record stands for the same one at the destination, and changed later. Merge the two at the source.",
    still_claimed: "It left the source, but another source record stands for the same one, so it stays.",
  }),
);

function inOtherWords(reason: string): string | undefined {
  const [, code = "", field = "one of its fields"] = /^([^:]*)(?::(.+))?$/s.exec(reason) ?? [];
  return reasons.get(code)?.replace("%", () => field);
}

export const rejectionText = (reason: string) => inOtherWords(reason) ?? explainReason(reason);

/** `usual` is the engine's sentence, where the caller has it already. */
export const skipText = (reason: string, usual = explainSkip(reason)) => inOtherWords(reason) ?? usual;

const refusals: [pattern: RegExp, message: string, next?: string][] = [
  [/^The plan expired at .*/, "This plan has expired."],
  [/^A newer plan has replaced this one.*/, "A newer plan has replaced this one."],
  [/^A run has moved the cursor.*/, "The sync has run since this plan was made."],
  [/^The fields that "\*" stands for.*/, "The source has gained or lost fields since this plan was made."],
  [/^The stored plan does not match.*/, "The stored plan is not the one that was made."],
  [/^(.* records changed since it was made), and at most .*/, "$1, which is too many."],
  [
    /^Proposal \S+ is (approved|rejected|withdrawn|applied);.*/,
    "This proposal has been $1 meanwhile, so nothing was done.",
  ],
  [/^Proposal \S+ is (expired|failed);.*/, "This proposal has $1 meanwhile, so nothing was done."],
  [
    /^Proposal \S+ (is|changed) .*/,
    "This proposal has moved on meanwhile, so nothing was done.",
    "Below is where it stands now.",
  ],
  [
    /^The stored input of \S+ .*/,
    "The stored request is not the one that was proposed. Nothing was sent.",
    "Reject it, and tell an admin.",
  ],
  [/^note: Too big.*/s, "The note is too long.", "Shorten it to 1,000 characters. Nothing has been decided."],
  [/^(digest|decision|intent): .*/s, "The form was incomplete, so nothing was done.", "Try again on this page."],
];

/** A refusal of a decision or an apply, with no id, field path or advice that is meant for an agent. */
export function refusalFor<Refusal extends Fault | undefined>(error: Refusal): Refusal {
  if (!error) return error;
  const [pattern, message = "", next] = refusals.find(([each]) => each.test(error.message)) ?? [];
  return pattern ? { ...error, message: error.message.replace(pattern, message), next } : error;
}
