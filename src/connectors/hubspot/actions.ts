import { z } from "zod";
import { foldMatch } from "../../records/values.ts";
import { plural } from "../../wording.ts";
import { type Action, defineAction } from "../contract/action.ts";
import { isFault } from "../contract/provider-error.ts";
import { type HubspotApi, MAX_BATCH, type ObjectType, objectsPath, objectType } from "./api.ts";
import { everyBrand, optOut, optOutsOf } from "./consent.ts";
import { archive } from "./destination.ts";
import { DOMAIN, domainOf } from "./domain.ts";
import { findMatches, matchingView, matchNames } from "./matching.ts";
import { crmObject, OPTED_OUT, readIds, recordOf, viewOf } from "./objects.ts";
import { ID, loadProperties } from "./properties.ts";
import { USUAL_FIELDS } from "./read.ts";
import { LABEL, labelOf, NOUN, noSuchRecord, propertyValues, recordId, requireWritable } from "./record-input.ts";
import { touchedObject, withPlainDomain } from "./touched.ts";
import { textsOf } from "./write.ts";

/** Companies and deals often have no unique property, and then only a plain create can make one. */
export function createRecord(api: HubspotApi): Action {
  return defineAction({
    description: "Create a company or deal. Prefer upsert_record where it has a unique property.",
    input: z.strictObject({ stream: objectType.exclude(["contacts"]), properties: propertyValues }),
    risk: "low",
    repeat: "never",
    stream: ({ stream }) => stream,
    summary: ({ stream }) => `Create a ${NOUN[stream]}`,
    check: async ({ stream, properties }) => requireWritable(await loadProperties(api, stream), properties),
    preview: async ({ stream, properties }) => ({
      changes: [{ label: String(properties[LABEL[stream]] ?? `New ${NOUN[stream]}`), before: null, after: properties }],
    }),
    touches: async ({ stream, properties }) => [
      {
        stream,
        identity: { fields: matchNames(stream, await loadProperties(api, stream)) },
        before: {},
        after: withPlainDomain(properties),
      },
    ],
    async run({ stream, properties }) {
      const json = { properties: textsOf(properties), associations: [] };
      const { id } = await api.send(crmObject, { method: "POST", path: objectsPath(stream), json });
      const domain = stream === "companies" && domainOf(properties[DOMAIN]);
      // The company exists whether or not this is noted, so the proposal must not fail for it.
      if (domain) await api.host.newRecords.end(new Map([[domain, id]])).catch(() => {});
      return { httpStatus: 201, reply: { id } };
    },
  });
}

export function archiveRecord(api: HubspotApi): Action {
  /** Finds a record by its own id only, so that an id which was merged away cannot delete the surviving record. */
  async function find(stream: ObjectType, id: string) {
    const view = await viewOf(api, stream, USUAL_FIELDS[stream]);
    const [object] = await readIds(view, [id]);
    return object && { label: labelOf(stream, object), before: recordOf(view, object) };
  }

  return defineAction({
    description: "Move a contact, company or deal to HubSpot's recycle bin.",
    input: z.strictObject({ stream: objectType, id: recordId }),
    risk: "high",
    repeat: "always",
    hazards: () => ["deletes"],
    stream: ({ stream }) => stream,
    summary: ({ stream, id }) => `Delete the ${NOUN[stream]} ${id}`,
    async check({ stream, id }) {
      if (!(await find(stream, id))) throw noSuchRecord(stream, id);
    },
    preview: async ({ stream, id }) => ({
      changes: [{ label: id, before: null, ...(await find(stream, id)), after: null }],
      notes: ["It can be restored in HubSpot for 90 days."],
    }),
    async *replaces({ stream, id }) {
      const found = await find(stream, id);
      // An opt-out is no edit, so that a proposal to opt a contact out can come before its delete.
      yield { before: found ? { ...found.before, [OPTED_OUT]: null } : null, after: null };
    },
    touches: ({ stream, id }) => touchedObject(api, stream, { matchOn: ID, match: id }, null),
    async run({ stream, id }) {
      const archived = Boolean(await find(stream, id));
      if (archived) await archive(api, stream, [id]);
      return { reply: { archived } };
    },
  });
}

export function optOutAddresses(api: HubspotApi): Action {
  return defineAction({
    description: "Unsubscribe addresses from all of the account's email, whether or not they are contacts.",
    input: z.strictObject({ emails: z.array(z.email()).min(1).max(MAX_BATCH) }),
    risk: "medium",
    repeat: "always",
    summary: ({ emails }) =>
      `Unsubscribe ${emails.length === 1 ? emails[0] : plural(emails.length, "address", "addresses")} from all email`,
    items: "emails",
    async preview({ emails }) {
      const view = await matchingView(api, "contacts", "email");
      const live = await findMatches(view, "email", emails.map(foldMatch));
      const changes = emails.map((label) => {
        const contact = live.get(foldMatch(label));
        const left = contact && optOutsOf(contact);
        const before = left ? { unsubscribed: everyBrand(view.known).every((each) => left.includes(each)) } : null;
        return { label, before, after: { unsubscribed: true } };
      });
      return { changes, notes: ["Countersign cannot undo this."] };
    },
    async run({ emails }) {
      const channels = everyBrand(await loadProperties(api, "contacts"));
      const failedPositions: number[] = [];
      for (const [position, email] of emails.entries()) {
        try {
          await optOut(api, foldMatch(email), channels);
        } catch (error) {
          if (!isFault(error, "refused") || failedPositions.push(position) === emails.length) throw error;
        }
      }
      return { httpStatus: 200, failedPositions };
    },
  });
}
