/** What every record has. Times are epoch milliseconds. */
export interface Stored {
  id: number;
  createdAt: number;
  updatedAt: number;
  /** What filters still take for `updatedAt`, until the index has caught up. Absent for a new record. */
  indexed?: number;
  indexedAt: number;
  tags: string[];
  metafields: Record<string, string>;
}

export interface Customer extends Stored {
  email?: string;
  firstName?: string;
  lastName?: string;
  phone?: string;
  city?: string;
  marketingState?: "SUBSCRIBED" | "PENDING" | "NOT_SUBSCRIBED" | "UNSUBSCRIBED" | "INVALID";
  smsMarketingState?: "SUBSCRIBED" | "NEVER_SUBSCRIBED" | "UNSUBSCRIBED";
  amountSpent?: string;
}

export interface Order extends Stored {
  email?: string;
  customerId?: number;
  financialStatus?: string;
  cancelledAt?: number;
  /** The share that a discount code takes off the whole order. */
  discountShare?: number;
  lineItems?: { productId?: number; title?: string; price: string; quantity: number }[];
}

export interface Product extends Stored {
  title?: string;
  status?: string;
  variants?: { sku?: string; price: string }[];
  collectionIds?: number[];
}

export interface Collection extends Stored {
  title?: string;
}

export interface Records {
  customers: Customer;
  orders: Order;
  products: Product;
  collections: Collection;
}
export type Kind = keyof Records;

export const TYPE_OF = { customers: "Customer", orders: "Order", products: "Product", collections: "Collection" };

export type Shop = ReturnType<typeof createShop>;

export function createShop(now: () => number) {
  const records: { [K in Kind]: Map<number, Records[K]> } = {
    customers: new Map(),
    orders: new Map(),
    products: new Map(),
    collections: new Map(),
  };
  const settings = {
    scopes: ["write_customers", "write_orders", "write_products", "read_all_orders"],
    approvedForCustomerData: true,
    /** On Basic, an app that was made in the admin gets no customer data. */
    plan: "Grow" as "Basic" | "Grow",
    /** How long filters go on seeing a record as it was. */
    indexLagMs: 0,
    /** Filter fields that the shop does not know, and so ignores. */
    ignoredFilters: [] as string[],
    /** Paging stops after this many records. */
    pagingCap: 25_000,
  };
  let lastId = 7_000_000_000;
  const second = () => Math.floor(now() / 1000) * 1000;

  return {
    now,
    records,
    settings,
    /** The ids of the customers whose erasure is queued. */
    erasureRequests: new Set<string>(),
    add<K extends Kind>(kind: K, values: Partial<Records[K]> = {}): Records[K] {
      const times = { createdAt: second(), updatedAt: second(), indexedAt: now() + settings.indexLagMs };
      const record = { id: ++lastId, ...times, tags: [], metafields: {}, ...values } as unknown as Records[K];
      records[kind].set(record.id, record);
      return record;
    },
    update<K extends Kind>(kind: K, id: number, values: Partial<Records[K]> = {}): void {
      const record = records[kind].get(id);
      if (!record) throw new Error(`The shop has no ${TYPE_OF[kind]} ${id}`);
      const index = { indexed: indexedTime(record, now()), indexedAt: now() + settings.indexLagMs };
      Object.assign(record, index, { updatedAt: second() }, values);
    },
    remove: (kind: Kind, id: number) => records[kind].delete(id),
  };
}

export function indexedTime(record: Stored, now: number): number | undefined {
  return record.indexedAt <= now ? record.updatedAt : record.indexed;
}

export function hasScope({ settings }: Shop, scope: string): boolean {
  return settings.scopes.includes(scope) || settings.scopes.includes(scope.replace(/^read_/, "write_"));
}

/** Without `read_all_orders`, an order older than 60 days does not exist. */
export function isVisible(shop: Shop, kind: Kind, record: Stored): boolean {
  return kind !== "orders" || hasScope(shop, "read_all_orders") || record.createdAt > shop.now() - 60 * 86_400_000;
}

export function findRecord(shop: Shop, gid: string): { kind: Kind; record: Stored } | undefined {
  const [, type, id] = /^gid:\/\/shopify\/(\w+)\/(\d+)$/.exec(gid) ?? [];
  const kind = (Object.keys(TYPE_OF) as Kind[]).find((each) => TYPE_OF[each] === type);
  const record = kind && shop.records[kind].get(Number(id));
  return kind && record && isVisible(shop, kind, record) ? { kind, record } : undefined;
}
