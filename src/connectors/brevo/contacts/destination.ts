import { z } from "zod";
import type { DataRecord, Field } from "../../../records/values.ts";
import type { Destination, Existing, Found, Outcome } from "../../contract/destination.ts";
import type { Api } from "../api.ts";
import { type Attribute, type Attributes, attributesOf, fieldOf, fitValue } from "../attributes.ts";
import { idToCome, listName, listsByName } from "../list-options.ts";
import { leaveList, resolveLists } from "../lists.ts";
import { attributeProvisioner } from "../new-attributes.ts";
import { ofContacts } from "../side-effects.ts";
import { type Contact, contactPath, optOutsOf, recordOf } from "./contact.ts";
import { findContacts } from "./finding.ts";
import { pollImports } from "./polling.ts";
import { writeContacts } from "./writing.ts";

/** An import takes 10 MB, and wraps each record in a little more than its own JSON. */
export const CONTACT_BATCH = { records: 10_000, bytes: 3_000_000, singles: 50 };

export const emailField: Field = { name: "email", type: "email", required: true };
const blockFields: Field[] = [
  { name: "emailBlacklisted", type: "boolean", optOut: true, description: "True unsubscribes; false changes nothing" },
  { name: "smsBlacklisted", type: "boolean", optOut: true },
];

/** A category is written by its label or its id, and read by its id. */
const writableField = (attribute: Attribute): Field => ({
  ...fieldOf(attribute),
  ...(attribute.ids && { asStored: (value) => fitValue(attribute, value) ?? value }),
});

const options = z.strictObject({
  lists: z.array(listName).max(50).optional().describe("Names of lists that contacts join, unless they opt out"),
  listIds: z.array(z.int().positive()).max(100).optional(),
});

export function contactDestination(api: Api): Destination<z.infer<typeof options>> {
  return {
    options,
    // Any other key would let a write give a blocked contact a new address, which resubscribes it.
    matchOn: ["email"],
    batch: CONTACT_BATCH,
    renames: true,
    lists: {
      of: ({ listIds = [], lists = [] }, values) =>
        values?.emailBlacklisted === true ? [] : [...listIds.map(String), ...lists.map(idToCome)],
      leave: (_, list, matches) => leaveList(api, list, matches),
      byName: listsByName(api, {
        option: "lists",
        namesIn: ({ lists = [] }) => lists,
        withIds: ({ listIds = [] }, ids, missing) => ({
          listIds: [...new Set([...listIds, ...ids])],
          ...(missing.length > 0 && { lists: missing }),
        }),
      }),
    },
    provisioner: attributeProvisioner(api),
    sideEffects: ofContacts,

    async fields() {
      const writable = [...(await attributesOf(api)).values()].filter((each) => each.writable);
      return [emailField, ...writable.map(writableField), ...blockFields];
    },

    async check(target) {
      await resolveLists(api, target.options.listIds, "destination.options.listIds");
      return [];
    },

    async lookup({ fields, updatesOnly, options: { listIds = [], lists = [] } }, matches, maxRequests) {
      const attributes = await attributesOf(api);
      const existing = (found: Contact): Existing => ({
        values: valuesOf(found, fields, attributes),
        optOuts: optOutsOf(found),
        lists: (found.listIds ?? []).map(String),
        createdAt: found.createdAt === undefined ? undefined : Date.parse(found.createdAt),
        incomplete: lists.length > 0 || listIds.some((id) => !found.listIds?.includes(id)),
      });
      // A blocked buyer may get attributes, but joins no list before they consent.
      const seesBuyers = updatesOnly && lists.length + listIds.length === 0;
      const present = (found: Contact) => (found.awaitsConsent && !seesBuyers ? null : existing(found));
      return lookUp(api, matches, maxRequests, present, seesBuyers);
    },

    write: ({ updatesOnly, options: { listIds } }, records) => writeContacts(api, records, { updatesOnly, listIds }),
    pollJobs: (_, jobs) => pollImports(api, jobs),

    async remove(_, matches) {
      for (const match of matches) await api.send({ method: "DELETE", ...contactPath(match), accept: [404] });
      return matches.map((): Outcome => ({ status: "ok" }));
    },
  };
}

/**
 * A destination's `lookup`. `existingOf` gives null for a contact that counts as absent, as a blocked buyer does unless
 * the sync `seesBuyers`.
 */
export async function lookUp(
  api: Api,
  emails: string[],
  maxRequests: number,
  existingOf: (found: Contact, email: string) => Existing | null,
  seesBuyers = false,
): Promise<Found> {
  const contacts = await findContacts(api, emails, maxRequests);
  const live = new Map([...contacts].map(([email, found]) => [email, found && existingOf(found, email)]));
  const taken = new Set(contacts.keys().filter((email) => !seesBuyers && contacts.get(email)?.awaitsConsent));
  return Object.assign(live, { taken });
}

/** The live values of `names`, typed as a mapping would give them. */
export function valuesOf(found: Contact, names: string[], attributes: Attributes): DataRecord {
  const record = recordOf(found);
  const typed = (name: string) => {
    const value = record[name] ?? null;
    const type = value === null ? undefined : attributes.get(name)?.type;
    return type === "string" ? String(value) : type === "date" ? String(value).slice(0, 10) : value;
  };
  return Object.fromEntries(names.map((name) => [name, typed(name)]));
}
