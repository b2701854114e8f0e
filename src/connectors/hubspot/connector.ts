import type { Field } from "../../records/values.ts";
import type { Connector, Stream } from "../contract/connector.ts";
import { testAccount } from "./account.ts";
import { archiveRecord, createRecord, optOutAddresses } from "./actions.ts";
import {
  createHubspotApi,
  type HubspotApi,
  type HubspotConfig,
  hubspotAddress,
  hubspotConfig,
  MAX_BATCH,
  type ObjectType,
  objectType,
} from "./api.ts";
import { hubspotDestination } from "./destination.ts";
import { OPTED_OUT } from "./objects.ts";
import { hubspotPeople } from "./people.ts";
import { fieldOf, loadProperties } from "./properties.ts";
import { readObjects, USUAL_FIELDS, usualFields } from "./read.ts";
import { hubspotSource } from "./source.ts";
import { upsertRecord } from "./upsert-record.ts";

const optedOut: Field = {
  name: OPTED_OUT,
  type: "boolean",
  description: "Unsubscribed from all email, or from any one brand or type. False is not consent",
};

const SYNC_NOTES: Record<ObjectType, string> = {
  contacts: "A sync matches on email, and associates by mapping companies.domain",
  companies: "A sync matches on domain",
  deals: "A sync matches on a unique property, which create can make",
};

function hubspotStream(api: HubspotApi, type: ObjectType): Stream {
  return {
    description: `A read that names no fields gives ${USUAL_FIELDS[type].join(", ")} and the dates. ${SYNC_NOTES[type]}`,
    idField: "id",
    maxPageSize: MAX_BATCH,
    fields: async () => [
      { name: "id", type: "string" },
      ...(type === "contacts" ? [optedOut] : []),
      ...[...(await loadProperties(api, type)).values()].map(fieldOf),
    ],
    usualFields: usualFields(type),
    read: (request) => readObjects(api, type, request),
    keyedRead: async (field) =>
      field === "id" || (await loadProperties(api, type)).get(field)?.unique
        ? { values: MAX_BATCH, reads: 100 }
        : undefined,
    source: hubspotSource(api, type),
    destination: hubspotDestination(api, type),
  };
}

export const hubspot: Connector<HubspotConfig> = {
  id: "hubspot",
  title: "HubSpot",
  config: hubspotConfig,
  setup: [
    "In HubSpot, under Settings > Integrations > Service Keys, create a key.",
    "Give it the scopes crm.objects.contacts.read, crm.objects.companies.read and crm.objects.deals.read.",
    "To write, add the matching write scopes and communication_preferences.read_write.",
    "To let a sync create properties, add crm.schemas.contacts.write, and the same for companies and deals.",
  ],
  hasActions: true,
  address: hubspotAddress,
  open(config, host) {
    const api = createHubspotApi(config, host);
    return {
      test: () => testAccount(api),
      streams: async () => Object.fromEntries(objectType.options.map((type) => [type, hubspotStream(api, type)])),
      people: hubspotPeople(api),
      actions: {
        upsert_record: upsertRecord(api),
        create_record: createRecord(api),
        archive_record: archiveRecord(api),
        opt_out: optOutAddresses(api),
      },
    };
  },
};
