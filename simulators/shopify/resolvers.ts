import { GraphQLError } from "graphql";
import { nodeOf, type PageArguments, requirePageSize, requireScope } from "./nodes.ts";
import { parseSearch } from "./search.ts";
import { type Customer, findRecord, isVisible, type Kind, type Shop, type Stored, TYPE_OF } from "./shop.ts";

type Tagging = { id: string; tags: string[] };
type Listing = PageArguments & { query?: string | null; sortKey?: string };
type Metafield = { ownerId: string; namespace: string; key: string; type?: string; value: string };
type Consent = { customerId: string; emailMarketingConsent: Pick<Customer, "marketingState"> };

const done = { userErrors: [] };
const refuse = (message: string) => ({ userErrors: [{ message }] });
const hasTag = (tags: string[], tag: string) => tags.some((each) => each.toLowerCase() === tag.toLowerCase());

function list(shop: Shop, kind: Kind, { first, after, query, sortKey }: Listing, ignored: string[]) {
  requireScope(shop, "read", kind);
  const search = parseSearch(shop, kind, query ?? "");
  ignored.push(...search.ignored);
  const rank = (record: Stored) => (sortKey === "UPDATED_AT" ? record.updatedAt : 0);
  const [lastRank = -1, lastId = 0, passed = 0] = after ? atob(after).split(",").map(Number) : [];
  const size = requirePageSize(first);
  if (passed + size > shop.settings.pagingCap) throw new GraphQLError("Platform limit for pagination exceeded.");
  const rest = [...shop.records[kind].values()]
    .filter((record) => (rank(record) - lastRank || record.id - lastId) > 0)
    .filter((record) => isVisible(shop, kind, record) && search.matches(record))
    .sort((a, b) => rank(a) - rank(b) || a.id - b.id);
  const page = rest.slice(0, size);
  const last = page.at(-1);
  const endCursor = last && btoa([rank(last), last.id, passed + page.length].join());
  const nodes = page.map((record) => nodeOf(shop, kind, record));
  return { nodes, pageInfo: { hasNextPage: rest.length > size, endCursor } };
}

/** The root of one request. Filter fields that it ignores are added to `ignored`. */
export function resolvers(shop: Shop, ignored: string[]): object {
  function node({ id }: { id: string }) {
    const found = findRecord(shop, id);
    if (found) requireScope(shop, "read", found.kind);
    return found && nodeOf(shop, found.kind, found.record);
  }

  function writable(id: string) {
    const found = findRecord(shop, id);
    if (found) requireScope(shop, "write", found.kind);
    return found;
  }

  function retag(id: string, change: (tags: string[]) => string[]) {
    const found = writable(id);
    if (!found) return refuse("Resource does not exist");
    shop.update(found.kind, found.record.id, { tags: change(found.record.tags) });
    return done;
  }

  const streams = (Object.keys(TYPE_OF) as Kind[]).flatMap((kind) => [
    [kind, (listing: Listing) => list(shop, kind, listing, ignored)],
    [
      `${kind}Count`,
      () => ({ count: [...shop.records[kind].values()].filter((r) => isVisible(shop, kind, r)).length }),
    ],
  ]);

  return {
    ...Object.fromEntries(streams),
    shop: { id: "gid://shopify/Shop/1", name: "Example Shop", myshopifyDomain: "example.myshopify.com" },
    currentAppInstallation: { accessScopes: shop.settings.scopes.map((handle) => ({ handle })) },
    node,
    nodes({ ids }: { ids: string[] }) {
      requirePageSize(ids.length);
      return ids.map((id) => node({ id }));
    },
    customerByIdentifier({ identifier }: { identifier: { emailAddress?: string; phoneNumber?: string } }) {
      requireScope(shop, "read", "customers");
      const all = [...shop.records.customers.values()];
      const found = all.find(({ email, phone }) =>
        identifier.phoneNumber ? phone === identifier.phoneNumber : email?.toLowerCase() === identifier.emailAddress,
      );
      return found && nodeOf(shop, "customers", found);
    },
    customerCreate({ input }: { input: Pick<Customer, "email"> }) {
      requireScope(shop, "write", "customers");
      return { ...done, customer: nodeOf(shop, "customers", shop.add("customers", { email: input.email })) };
    },
    customerDelete({ input }: { input: { id: string } }) {
      const found = writable(input.id);
      return found && shop.remove("customers", found.record.id) ? done : refuse("Customer can't be found");
    },
    customerRequestDataErasure({ customerId }: { customerId: string }) {
      const found = findRecord(shop, customerId);
      if (!shop.settings.scopes.includes("write_customer_data_erasure")) return refuse("Access denied");
      if (!found) return refuse("Customer does not exist");
      // Shopify only queues the erasure, so the customer stays as it is for now.
      shop.erasureRequests.add(String(found.record.id));
      return done;
    },
    tagsAdd: ({ id, tags }: Tagging) => retag(id, (now) => [...now, ...tags.filter((tag) => !hasTag(now, tag))]),
    tagsRemove: ({ id, tags }: Tagging) => retag(id, (now) => now.filter((tag) => !hasTag(tags, tag))),
    metafieldsSet({ metafields }: { metafields: Metafield[] }) {
      if (metafields.length > 25) return refuse("Exceeded the maximum metafields input limit of 25.");
      for (const { ownerId, type, value } of metafields) {
        if (!writable(ownerId)) return refuse("Owner does not exist.");
        if (!type) return refuse("Type can't be blank");
        if (type === "number_integer" && !/^-?\d+$/.test(value)) return refuse("Value must be an integer.");
      }
      // Whether this moves the owner's timestamp is not documented, so here it does not.
      for (const { ownerId, namespace, key, value } of metafields) {
        Object.assign(writable(ownerId)?.record.metafields ?? {}, { [`${namespace}.${key}`]: value });
      }
      return done;
    },
    customerEmailMarketingConsentUpdate({ input }: { input: Consent }) {
      const customer: Customer | undefined = writable(input.customerId)?.record;
      if (!customer?.email) return refuse("A customer must have an email address.");
      shop.update("customers", customer.id, { ...input.emailMarketingConsent });
      return done;
    },
  };
}
