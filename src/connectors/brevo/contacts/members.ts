import { z } from "zod";
import type { Destination, Existing, Outcome } from "../../contract/destination.ts";
import type { Api } from "../api.ts";
import { leaveList, resolve } from "../lists.ts";
import { optOutsOf } from "./contact.ts";
import { CONTACT_BATCH, emailField } from "./destination.ts";
import { findContacts } from "./finding.ts";
import { pollImports } from "./polling.ts";
import { writeContacts } from "./writing.ts";

/** The list is named by id only, so that an approved sync cannot move to another list when one is renamed. */
const options = z.strictObject({ listId: z.int().positive() });

/** One list's members. Writing joins the list, and creates the contact if need be; nothing is ever deleted. */
export function memberDestination(api: Api): Destination<z.infer<typeof options>> {
  return {
    options,
    matchOn: ["email"],
    batch: CONTACT_BATCH,
    sharesRecordsWith: "contacts",
    placeOptions: ["listId"],
    lists: {
      of: ({ listId }) => [String(listId)],
      leave: (_, list, matches) => leaveList(api, list, matches),
      only: true,
    },
    fields: async () => [emailField],

    async check(target) {
      await resolve(api, "lists", target.options.listId, "destination.options.listId");
      return [];
    },

    async lookup({ options: { listId } }, matches, maxRequests) {
      const members = new Map<string, Existing | null>();
      for (const [email, found] of await findContacts(api, matches, maxRequests)) {
        const optOuts = found ? optOutsOf(found) : [];
        const member = !found?.awaitsConsent && (found?.listIds?.includes(listId) ?? false);
        // Someone who opted out is shown even when off the list, so that a new address inherits the opt-out.
        members.set(email, member || optOuts.length > 0 ? { values: { email }, optOuts, incomplete: !member } : null);
      }
      return members;
    },

    async write(_, records) {
      const written = await writeContacts(api, records);
      // A new contact is new to the list. Of one that existed, Brevo does not say whether it was a member.
      const ofMember = (each: Outcome): Outcome => (each.status === "ok" && !each.created ? { status: "ok" } : each);
      return "jobId" in written ? written : written.map(ofMember);
    },
    pollJobs: (_, jobs) => pollImports(api, jobs),
  };
}
