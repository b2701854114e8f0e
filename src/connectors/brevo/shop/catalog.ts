import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import type { DataRecord, FieldType } from "../../../records/values.ts";
import { fieldList } from "../../../records/values.ts";
import type { Stream } from "../../contract/connector.ts";
import type { Destination, Existing, Outcome } from "../../contract/destination.ts";
import { isFault } from "../../contract/provider-error.ts";
import { chunks } from "../../shared/chunks.ts";
import type { Api } from "../api.ts";
import { sinceIn } from "../paging.ts";
import { anyRecord, streamOf } from "../resources.ts";
import { writeValid } from "./batches.ts";

const BATCH = 100;
/**
 * Listing counts against the 100 requests an hour, so a lookup makes few requests and leaves other items unverified.
 */
const LOOKUP_REQUESTS = 12;

const text = z.string().optional();
const category = z.object({ id: z.string().min(1), name: z.string().min(1), url: text });
const product = category.extend({
  price: z.number().optional(),
  alternativePrice: z.number().optional(),
  stock: z.number().optional(),
  sku: text,
  imageUrl: text,
  parentId: text,
  brand: text,
  description: text,
  categories: z.array(z.coerce.string()).optional(),
  metaInfo: z
    .record(z.string(), z.union([z.number(), z.coerce.string()]))
    .refine((info) => Object.keys(info).length <= 20)
    .optional(),
}) satisfies z.ZodType<Brevo.CreateUpdateBatchProductsRequest.Products.Item>;
const listing = z.object({ products: z.array(anyRecord).nullish(), categories: z.array(anyRecord).nullish() });

const categoryTypes = { id: "string", name: "string", url: "string" } as const;
const productTypes = {
  ...categoryTypes,
  price: "number",
  alternativePrice: "number",
  stock: "number",
  sku: "string",
  imageUrl: "string",
  parentId: "string",
  brand: "string",
  description: "string",
  categories: "array",
  metaInfo: "json",
} as const;

interface Catalog {
  kind: "products" | "categories";
  item: z.ZodType<DataRecord>;
  types: Record<string, FieldType>;
  pageSize: number;
}

export function catalogStreams(api: Api): Record<string, Stream> {
  const stream = (catalog: Catalog): Stream => ({
    ...streamOf(api, {
      path: `/${catalog.kind}`,
      key: catalog.kind,
      pageSize: catalog.pageSize,
      idPattern: /[^.]/,
      fields: { ...catalog.types, isDeleted: "boolean", createdAt: "datetime", modifiedAt: "datetime" },
      query: (where) => ({ modifiedSince: sinceIn(where, "modifiedAt") }),
    }),
    destination: destinationOf(api, catalog),
  });
  return {
    products: stream({ kind: "products", item: product, types: productTypes, pageSize: 1000 }),
    categories: stream({ kind: "categories", item: category, types: categoryTypes, pageSize: 100 }),
  };
}

function destinationOf(api: Api, { kind, item, types, pageSize }: Catalog): Destination {
  const send = async (items: DataRecord[], isDeleted: boolean) => {
    const json = { [kind]: items.map((each) => ({ ...each, isDeleted })), updateEnabled: true };
    await api.send({ method: "POST", path: `/${kind}/batch`, json });
  };

  /** The live items among `ids`, null where there is none. A small catalogue is scanned, and a large one asked by id. */
  async function find(ids: string[], maxRequests: number): Promise<Map<string, DataRecord | null>> {
    const found = new Map<string, DataRecord | null>();
    const open = new Set(ids);
    for (let request = 0, offset = 0; open.size > 0 && request < maxRequests; request++) {
      const byId = open.size <= BATCH || (request > 0 && open.size <= (maxRequests - request) * BATCH);
      const asked = byId ? [...open].slice(0, BATCH) : undefined;
      const query = { ids: asked, limit: pageSize, offset: asked ? 0 : offset, sort: "asc" };
      const items = (await api.checks.get(listing, `/${kind}`, query))[kind] ?? [];
      for (const each of items) {
        if (open.delete(String(each.id))) found.set(String(each.id), each.isDeleted ? null : each);
      }
      if (!asked) offset += pageSize;
      // A full page may have left some out.
      if (items.length < pageSize) for (const id of asked ?? [...open]) if (open.delete(id)) found.set(id, null);
    }
    return found;
  }

  return {
    matchOn: ["id"],
    batch: { records: BATCH, bytes: 1_000_000 },
    fields: async () =>
      fieldList(types).map((each) => (["id", "name"].includes(each.name) ? { ...each, required: true } : each)),

    async lookup({ fields }, matches, maxRequests) {
      const found = await find(matches, Math.min(maxRequests, LOOKUP_REQUESTS)).catch((error) => {
        if (!isFault(error, "throttled")) throw error;
        return new Map<string, DataRecord | null>();
      });
      const existing = (live: DataRecord): Existing => ({
        values: Object.fromEntries(fields.map((name) => [name, live[name] ?? null])),
        createdAt: Date.parse(String(live.createdAt)) || undefined,
      });
      return new Map([...found].map(([id, live]) => [id, live && existing(live)]));
    },

    // Without `isDeleted: false`, an item that comes back to the source would stay deleted.
    write: (_, records) => writeValid(item, records, (items) => send(items, false)),

    /** Brevo deletes by a flag, in a write that must repeat the name. */
    async remove(_, matches) {
      const outcomes: Outcome[] = [];
      for (const ids of chunks(matches, BATCH)) {
        const found = await find(ids, 1);
        const live = [...found.values()].flatMap((each) => (each ? { id: each.id, name: each.name } : []));
        if (live.length > 0) await send(live, true);
        for (const id of ids)
          outcomes.push(found.has(id) ? { status: "ok" } : { status: "failed", reason: "unavailable" });
      }
      return outcomes;
    },
  };
}
