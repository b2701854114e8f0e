export type Values = Record<string, unknown>;

export interface Contact {
  id: number;
  email?: string;
  attributes: Values;
  listIds: number[];
  listUnsubscribed: number[];
  emailBlacklisted: boolean;
  smsBlacklisted: boolean;
  whatsappBlacklisted: boolean;
  consentGroups?: { id: number; status: "subscribed" | "unsubscribed" }[];
  /** When the person followed an unsubscribe link. Only a read of this one contact shows it. */
  unsubscribedAt?: string;
  createdAt: string;
  modifiedAt: string;
}

export interface Attribute {
  name: string;
  category: string;
  type?: string;
  enumeration?: { value: number; valueStr: string; label: string }[];
  multiCategoryOptions?: string[];
}

export interface ImportJob {
  rows: { email?: string; attributes?: Values }[];
  listIds: number[];
  emailBlacklist?: boolean;
  smsBlacklist?: boolean;
  emptyContactsAttributes?: boolean;
  updateExistingContacts?: boolean;
}

export interface Process {
  id: number;
  status: "queued" | "completed" | "failed";
  dueAt: number;
  job?: ImportJob;
  /** The problem rows of a completed import, by the report's name. */
  reports: Record<string, string[]>;
}

export interface CrmRecord {
  id: string;
  attributes: Values;
  linkedContactsIds: number[];
  linkedCompaniesIds?: string[];
  linkedDealsIds?: string[];
}

/** The whole account, as plain JSON. */
export interface BrevoState {
  account: { organization_id: string; companyName: string; email: string };
  lastId: Record<string, number>;
  /** By id, which is also the order of creation. */
  contacts: Record<number, Contact>;
  attributes: Attribute[];
  folders: { id: number; name: string }[];
  lists: { id: number; name: string; folderId: number }[];
  processes: Process[];
  senders: { id: number; name: string; email: string; active: boolean }[];
  templates: (Values & { id: number })[];
  campaigns: (Values & { id: number; status: string })[];
  /** Every transactional email that went out. */
  emails: (Values & { messageId: string })[];
  /** When each idempotency key was first seen. */
  idempotencyKeys: Record<string, number>;
  /** The emails that Brevo sent the owner about finished imports. */
  importNotices: number;
  events: Values[];
  companies: CrmRecord[];
  deals: CrmRecord[];
  ecommerceActive: boolean;
  products: Record<string, Values>;
  categories: Record<string, Values>;
  orders: Record<string, Values>;
  /** The ids of the orders that arrived as not historical, and so started automations. */
  orderAutomations: string[];
}

/** Switches that a test may set at any time. */
export interface Faults {
  /** Every request gets the 401 that IP blocking gives. */
  ipBlocked?: boolean;
  /** Sending gets a 402. */
  noCredits?: boolean;
  /** How long an import stays queued. It ends at the first request after that. */
  importMs?: number;
  importFails?: boolean;
  /** Imports drop every boolean, or only `false`. */
  importDropsBooleans?: boolean | "false";
  /** An order counts as a change of its buyer's contact. */
  ordersModifyContacts?: boolean;
  /** Import reports as counts without links, or as links that no longer work. */
  reports?: "counts" | "expired";
  /** Unsubscribing leaves `modifiedAt` as it was. */
  quietUnsubscribes?: boolean;
}

/** What the routes share. */
export interface World {
  state: BrevoState;
  faults: Faults;
  now(): number;
}

export function nextId(state: BrevoState, kind: string): number {
  const id = (state.lastId[kind] ?? 0) + 1;
  state.lastId[kind] = id;
  return id;
}

export function isoNow(world: World): string {
  return new Date(world.now()).toISOString();
}

/** A new account as Brevo sets it up in English, with one sender and one template. */
export function newAccount(): BrevoState {
  const sender = { id: 1, name: "Example Shop", email: "hello@shop.example", active: true };
  const names = ["FIRSTNAME", "LASTNAME", "SMS", "WHATSAPP", "LANDLINE_NUMBER", "EXT_ID"];
  return {
    account: { organization_id: "5fa2b8c0123456789abcdef0", companyName: "Example Shop", email: "owner@shop.example" },
    lastId: { folder: 1, list: 2, template: 1 },
    contacts: {},
    attributes: [
      ...names.map((name) => ({ name, category: "normal", type: "text" })),
      { name: "CLICKERS", category: "global", type: "float" },
    ],
    folders: [{ id: 1, name: "Your first folder" }],
    lists: [{ id: 2, name: "Your first list", folderId: 1 }],
    processes: [],
    senders: [sender],
    templates: [
      { id: 1, name: "Welcome", subject: "Welcome", isActive: true, sender, htmlContent: "<p>Hello and welcome.</p>" },
    ],
    campaigns: [],
    emails: [],
    idempotencyKeys: {},
    importNotices: 0,
    events: [],
    companies: [],
    deals: [],
    ecommerceActive: true,
    products: {},
    categories: {},
    orders: {},
    orderAutomations: [],
  };
}
