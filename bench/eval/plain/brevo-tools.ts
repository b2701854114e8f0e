// One tool for each of Brevo's endpoints in the areas that Countersign covers, with Brevo's own parameters.
import { z } from "zod";

export interface Endpoint {
  route: string;
  description: string;
  input: z.ZodRawShape;
}

const [text, id, flag] = [z.string(), z.number(), z.boolean()];
const ids = z.array(id).optional();
const values = z.record(text, z.unknown());
const time = text.optional().describe("ISO time");
const paging = (most: number) => ({
  limit: id.optional().describe(`At most ${most}`),
  offset: id.optional(),
  sort: z.enum(["asc", "desc"]).optional(),
});
const identifier = text.describe("Email address or id");
const contact = {
  attributes: values.optional().describe("By upper-case name"),
  listIds: ids,
  emailBlacklisted: flag.optional(),
  smsBlacklisted: flag.optional(),
};
const members = { listId: id, emails: z.array(text).describe("At most 150") };
const sender = z.object({ email: text, name: text.optional() });
const content = { subject: text.optional(), htmlContent: text.optional(), templateId: id.optional() };
const crm = { name: text.optional(), attributes: values.optional(), linkedContactsIds: ids };

const endpoint = (route: string, description: string, input: z.ZodRawShape = {}) => ({ route, description, input });

export const brevoTools: Record<string, Endpoint> = {
  get_contacts: endpoint("GET /contacts", "Lists contacts, with their total count.", {
    ...paging(1000),
    modifiedSince: time,
    createdSince: time,
    listIds: ids,
    filter: text.optional().describe('equals(ATTRIBUTE,"value")'),
  }),
  get_contact: endpoint("GET /contacts/:identifier", "Gets one contact.", { identifier }),
  create_contact: endpoint("POST /contacts", "Creates a contact.", {
    email: text,
    ...contact,
    updateEnabled: flag.optional(),
  }),
  update_contact: endpoint("PUT /contacts/:identifier", "Updates a contact.", {
    identifier,
    ...contact,
    unlinkListIds: ids,
  }),
  delete_contact: endpoint("DELETE /contacts/:identifier", "Deletes a contact.", { identifier }),
  import_contacts: endpoint("POST /contacts/import", "Creates or updates many contacts. Gives a process id.", {
    jsonBody: z.array(z.object({ email: text, attributes: values.optional() })),
    listIds: z.array(id),
    updateExistingContacts: flag.optional(),
  }),
  get_process: endpoint("GET /processes/:processId", "Gets the status of an import.", { processId: id }),
  get_attributes: endpoint("GET /contacts/attributes", "Lists the attributes of contacts."),
  create_attribute: endpoint("POST /contacts/attributes/normal/:name", "Creates a contact attribute.", {
    name: text,
    type: z.enum(["text", "date", "float", "boolean"]),
  }),
  get_folders: endpoint("GET /contacts/folders", "Lists the folders of lists.", paging(50)),
  get_lists: endpoint("GET /contacts/lists", "Lists the contact lists, with their sizes.", paging(50)),
  create_list: endpoint("POST /contacts/lists", "Creates a list.", { name: text, folderId: id }),
  add_to_list: endpoint("POST /contacts/lists/:listId/contacts/add", "Adds contacts to a list.", members),
  remove_from_list: endpoint("POST /contacts/lists/:listId/contacts/remove", "Takes contacts off a list.", members),
  get_campaigns: endpoint("GET /emailCampaigns", "Lists email campaigns.", {
    ...paging(100),
    status: z.enum(["draft", "sent", "archive", "queued", "suspended"]).optional(),
    statistics: z.enum(["globalStats", "linksStats"]).optional(),
    excludeHtmlContent: flag.optional(),
  }),
  create_campaign: endpoint("POST /emailCampaigns", "Creates an email campaign.", {
    name: text,
    sender,
    ...content,
    recipients: z.object({ listIds: ids, exclusionListIds: ids }).optional(),
  }),
  send_campaign: endpoint("POST /emailCampaigns/:campaignId/sendNow", "Sends a campaign now.", { campaignId: id }),
  get_senders: endpoint("GET /senders", "Lists the senders."),
  get_templates: endpoint("GET /smtp/templates", "Lists email templates.", paging(1000)),
  send_email: endpoint("POST /smtp/email", "Sends a transactional email.", {
    to: z.array(sender),
    sender: sender.optional(),
    ...content,
    params: values.optional(),
  }),
  create_event: endpoint("POST /events", "Records an event on a contact.", {
    event_name: text,
    identifiers: z.object({ email_id: text }),
    event_properties: values.optional(),
  }),
  get_companies: endpoint("GET /companies", "Lists companies.", { limit: id.optional(), page: id.optional() }),
  create_company: endpoint("POST /companies", "Creates a company.", crm),
  update_company: endpoint("PATCH /companies/:id", "Updates a company.", { id: text, ...crm }),
  get_deals: endpoint("GET /crm/deals", "Lists deals.", paging(50)),
  create_deal: endpoint("POST /crm/deals", "Creates a deal.", crm),
  update_deal: endpoint("PATCH /crm/deals/:id", "Updates a deal.", { id: text, ...crm }),
  get_pipelines: endpoint("GET /crm/pipeline/details/all", "Lists deal pipelines and their stages."),
  get_products: endpoint("GET /products", "Lists products.", paging(1000)),
  upsert_products: endpoint("POST /products/batch", "Creates or updates up to 100 products.", {
    products: z.array(values),
    updateEnabled: flag.optional(),
  }),
  get_categories: endpoint("GET /categories", "Lists product categories.", paging(100)),
  upsert_categories: endpoint("POST /categories/batch", "Creates or updates up to 100 categories.", {
    categories: z.array(values),
    updateEnabled: flag.optional(),
  }),
  get_orders: endpoint("GET /orders", "Lists orders.", paging(100)),
  upsert_orders: endpoint("POST /orders/status/batch", "Creates or updates up to 1,000 orders.", {
    orders: z.array(values),
    historical: flag.optional(),
  }),
};
