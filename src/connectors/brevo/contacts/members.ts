import { z } from "zod";
import type { Destination, Outcome } from "../../contract/destination.ts";
import type { Api } from "../api.ts";
import { idToCome, listName, listsByName } from "../list-options.ts";
import { leaveList, resolve } from "../lists.ts";
import { optOutsOf } from "./contact.ts";
import { CONTACT_BATCH, emailField, lookUp } from "./destination.ts";
import { pollImports } from "./polling.ts";
import { writeContacts } from "./writing.ts";

const options = z
  .strictObject({ list: listName.optional().describe("Its name"), listId: z.int().positive().optional() })
  .refine(({ list, listId }) => (list === undefined) !== (listId === undefined), "give either list or listId");

/** One list's members. Writing joins the list, and creates the contact if need be; nothing is ever deleted. */
export function memberDestination(api: Api): Destination<z.infer<typeof options>> {
  return {
    options,
    matchOn: ["email"],
    batch: CONTACT_BATCH,
    sharesRecordsWith: "contacts",
    placeOptions: ["listId"],
    lists: {
      of: ({ list, listId }) => [list === undefined ? String(listId) : idToCome(list)],
      leave: (_, list, matches) => leaveList(api, list, matches),
      only: true,
      byName: listsByName(api, {
        option: "list",
        namesIn: ({ list }) => (list === undefined ? [] : [list]),
        withIds: (given, [listId]) => (listId === undefined ? given : { listId }),
      }),
    },
    fields: async () => [emailField],

    async check({ options: { listId } }) {
      if (listId !== undefined) await resolve(api, "lists", listId, "destination.options.listId");
      return [];
    },

    lookup: ({ options: { listId } }, matches, maxRequests) =>
      lookUp(api, matches, maxRequests, (found, email) => {
        const optOuts = optOutsOf(found);
        const member = !found.awaitsConsent && (found.listIds?.some((id) => id === listId) ?? false);
        // Someone who opted out is shown even when off the list, so that a new address inherits the opt-out.
        return member || optOuts.length > 0 ? { values: { email }, optOuts, incomplete: !member } : null;
      }),

    async write(_, records) {
      const written = await writeContacts(api, records);
      // A new contact is new to the list. Of one that existed, Brevo does not say whether it was a member.
      const ofMember = (each: Outcome): Outcome => (each.status === "ok" && !each.created ? { status: "ok" } : each);
      return "jobId" in written ? written : written.map(ofMember);
    },
    pollJobs: (_, jobs) => pollImports(api, jobs),
  };
}
