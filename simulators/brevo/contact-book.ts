import { invalid, missing, Refusal } from "./protocol.ts";
import { type Attribute, type Contact, isoNow, nextId, type Values, type World } from "./state.ts";

export interface ContactChange {
  email?: string;
  ext_id?: string;
  attributes?: Values;
  listIds?: number[];
  unlinkListIds?: number[];
  emailBlacklisted?: boolean;
  smsBlacklisted?: boolean;
  forceMerge?: boolean;
}

const PHONES = ["SMS", "WHATSAPP", "LANDLINE_NUMBER"];
const UNIQUE = [...PHONES, "EXT_ID"];

export const isEmail = (text: string) => /^[^\s@;,]+@[^\s@;,]+\.[^\s@;,.]{2,}$/.test(text);

/** The contacts, and the rules that every route which writes one obeys. */
export function createContactBook(world: World) {
  const { state } = world;
  const holders = new Map<string, Contact>();
  const identifiersOf = ({ email, attributes }: Pick<Contact, "email" | "attributes">) => [
    ...(email ? [["email", email] as const] : []),
    ...UNIQUE.flatMap((name) => (attributes[name] == null ? [] : [[name, String(attributes[name])] as const])),
  ];
  const index = (contact: Contact) => {
    for (const [name, value] of identifiersOf(contact)) holders.set(`${name}:${value}`, contact);
  };
  const unindex = (contact: Contact) => {
    for (const [name, value] of identifiersOf(contact)) holders.delete(`${name}:${value}`);
  };
  Object.values(state.contacts).forEach(index);

  function find(name: string, value: unknown): Contact | undefined {
    if (name === "id") return state.contacts[Number(value)];
    const text = String(value);
    return holders.get(
      `${name}:${name === "email" ? text.toLowerCase() : PHONES.includes(name) ? digits(text) : text}`,
    );
  }

  function remove(contact: Contact): void {
    unindex(contact);
    delete state.contacts[contact.id];
  }

  function requireLists(ids: number[] = []): void {
    for (const id of ids) if (!state.lists.some((list) => list.id === id)) missing("List ID");
  }

  /** Checks a change, and gives the function that makes it. */
  function prepare(contact: Contact | undefined, change: ContactChange): () => Contact {
    requireLists(change.listIds);
    const given: Values = { ...change.attributes, ...(change.ext_id !== undefined && { EXT_ID: change.ext_id }) };
    const address = given.EMAIL ?? contact?.email ?? change.email;
    const email = address === undefined ? undefined : String(address).toLowerCase();
    if (email !== undefined && !isEmail(email)) invalid("Invalid email address");
    const attributes = { ...contact?.attributes };
    for (const [name, value] of Object.entries(given)) {
      const attribute = state.attributes.find((each) => each.name === name);
      if (!attribute || value === null) continue;
      if (value === "") delete attributes[name];
      else if (PHONES.includes(name)) attributes[name] = phone(String(value));
      else if (fits(attribute, value)) attributes[name] = value;
    }
    const identifiers = identifiersOf({ email, attributes });
    if (identifiers.length === 0) throw new Refusal(400, "missing_parameter", "email, ext_id or SMS is required");
    const clashes = identifiers.filter(([name, value]) => (find(name, value) ?? contact) !== contact);
    if (clashes.length > 0 && !change.forceMerge) {
      const names = clashes.map(([name]) => (name === "EXT_ID" ? "ext_id" : name));
      throw new Refusal(400, "duplicate_parameter", `${names} is already associated with another Contact`, names);
    }

    return () => {
      for (const loser of clashes.map(([name, value]) => find(name, value))) if (loser) remove(loser);
      const saved = contact ?? blank(world);
      unindex(saved);
      const resubscribed = email !== saved.email;
      const listIds = [...new Set([...saved.listIds, ...(change.listIds ?? [])])];
      Object.assign(saved, {
        email,
        attributes,
        listIds: listIds.filter((id) => !change.unlinkListIds?.includes(id)),
        // A new address lifts the block, whatever else the request says.
        emailBlacklisted: contact && resubscribed ? false : (change.emailBlacklisted ?? saved.emailBlacklisted),
        smsBlacklisted: change.smsBlacklisted ?? saved.smsBlacklisted,
        modifiedAt: isoNow(world),
      });
      state.contacts[saved.id] = saved;
      index(saved);
      return saved;
    };
  }

  return {
    find,
    remove,
    prepare,
    requireLists,
    all: () => Object.values(state.contacts),
    /** Creates or updates the contact with this address. */
    upsert: (change: ContactChange) => prepare(find("email", change.email), change)(),
  };
}
export type ContactBook = ReturnType<typeof createContactBook>;

function blank(world: World): Contact {
  const now = isoNow(world);
  return {
    id: nextId(world.state, "contact"),
    attributes: {},
    listIds: [],
    listUnsubscribed: [],
    emailBlacklisted: false,
    smsBlacklisted: false,
    whatsappBlacklisted: false,
    createdAt: now,
    modifiedAt: now,
  };
}

const digits = (text: string) => text.replace(/^(\+|00)/, "");

function phone(text: string): string {
  // No country has the calling code 999.
  return /^(?!999)[1-9]\d{7,14}$/.test(digits(text)) ? digits(text) : invalid("Invalid phone number");
}

/** A value that does not fit its attribute is dropped without a word. */
function fits({ category, type, enumeration, multiCategoryOptions }: Attribute, value: unknown): boolean {
  if (category === "category") return enumeration?.some(({ valueStr }) => valueStr === String(value)) ?? false;
  if (category !== "normal") return false;
  if (type === "float") return typeof value === "number";
  if (type === "boolean") return typeof value === "boolean";
  if (type === "date") return typeof value === "string" && /^\d{4}-\d\d-\d\d$/.test(value);
  if (type === "multiple-choice")
    return Array.isArray(value) && value.every((item) => multiCategoryOptions?.includes(item));
  return typeof value === "string";
}
