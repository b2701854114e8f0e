import { z } from "zod";
import { sameSecret } from "../../security/secrets.ts";
import type { Action } from "../contract/action.ts";
import type { Connector, TestResult } from "../contract/connector.ts";
import { plainKey, webhookSecret } from "../shared/header-config.ts";
import { createAttribute } from "./actions/attributes.ts";
import { campaignActions } from "./actions/campaigns.ts";
import { contactActions } from "./actions/contacts.ts";
import { crmActions } from "./actions/crm.ts";
import { listActions } from "./actions/lists.ts";
import { sendEmail, trackEvent } from "./actions/messages.ts";
import { type Api, openApi } from "./api.ts";
import { campaignSource } from "./campaign-source.ts";
import { contactFieldsOf, contactStreams } from "./contacts/streams.ts";
import { eventStream } from "./events.ts";
import { HOLDING_LIST } from "./lists.ts";
import { brevoPeople } from "./people.ts";
import { type Resource, resources, streamOf } from "./resources.ts";
import { catalogStreams } from "./shop/catalog.ts";
import { orderStream } from "./shop/orders.ts";

const BASE_URL = "https://api.brevo.com/v3";

const campaigns = resources.campaigns as Resource;

const config = z.strictObject({
  apiKey: plainKey
    .refine((key) => !key.startsWith("xsmtpsib-"), "this is an SMTP key; an API key begins with xkeysib-")
    .meta({ secret: true, title: "API key" }),
  webhookSecret: webhookSecret("Any long random text. Give it to Brevo's webhook as its bearer token"),
  baseUrl: z
    .url()
    .optional()
    .meta({ title: "API address", description: `${BASE_URL}, unless you use a proxy` }),
});

const account = z.object({
  organization_id: z.string().optional(),
  companyName: z.string().nullish(),
  email: z.string().optional(),
  plan: z.array(z.object({ type: z.string().optional(), credits: z.number().optional() })).optional(),
  relay: z.object({ enabled: z.boolean().optional() }).optional(),
});

export const brevo: Connector<z.infer<typeof config>> = {
  id: "brevo",
  title: "Brevo",
  config,
  setup: [
    "In Brevo, open SMTP & API, then API Keys & MCP, and generate an API key. It begins with xkeysib-.",
    "Open Security, Authorised IPs, and deactivate blocking. A Worker has no fixed address, and Brevo turns blocking on by itself after 30 days.",
  ],
  hasActions: true,
  impersonalStreams: ["products", "categories", "campaigns"],
  lists: {
    stream: "lists",
    options: { listIds: "Joins the lists", lists: "Joins the lists", listId: "List", list: "List" },
    hidden: [HOLDING_LIST],
  },
  address: ({ baseUrl = BASE_URL }) => baseUrl,
  // Brevo signs nothing, so its webhooks carry the secret itself.
  verifyWebhook: ({ webhookSecret }, { headers }) =>
    webhookSecret && sameSecret(headers.get("authorization") ?? "", `Bearer ${webhookSecret}`) ? {} : undefined,

  open({ apiKey, baseUrl = BASE_URL }, host) {
    const api = openApi(baseUrl, apiKey, host);
    let actions: Record<string, Action> | undefined;
    return {
      test: () => testAccount(api),
      streams: async () => ({
        ...contactStreams(api),
        ...Object.fromEntries(Object.entries(resources).map(([name, resource]) => [name, streamOf(api, resource)])),
        campaigns: { ...streamOf(api, campaigns), source: campaignSource(api, campaigns) },
        ...catalogStreams(api),
        orders: orderStream(api),
        events: eventStream(api),
      }),
      people: brevoPeople(api),
      // Reads and syncs need none of these schemas.
      get actions() {
        actions ??= {
          ...contactActions(api),
          create_attribute: createAttribute(api),
          ...listActions(api),
          track_event: trackEvent(api),
          send_email: sendEmail(api),
          ...campaignActions(api),
          ...crmActions(api),
        };
        return actions;
      },
    };
  },
};

async function testAccount(api: Api): Promise<TestResult> {
  const { organization_id, companyName, email, plan = [], relay } = await api.checks.get(account, "/account");
  // This proves that contacts can be read, and caches their fields for the first read.
  await contactFieldsOf(api);
  const emailPlans = plan.filter(({ type }) => type !== "sms");
  const warnings: string[] = [];
  if (emailPlans.length > 0 && emailPlans.every(({ credits }) => credits === 0))
    warnings.push("The account has no email credit, so nothing can be sent. Add credit in Brevo.");
  if (relay?.enabled === false)
    warnings.push("Transactional email is switched off, so send_email will fail. Ask Brevo to activate it.");
  return { account: companyName || email || "Brevo", accountId: organization_id, warnings };
}
