import type { DataRecord } from "../../records/values.ts";
import { chunks } from "../shared/chunks.ts";
import { flatten, pickColumns } from "../shared/columns.ts";
import { isMissing, MAX_PAGE, type Query, type StripeApi } from "./api.ts";
import type { Resource, StripeObject } from "./resource.ts";

const AT_ONCE = 4;
/** This pattern also prevents an id from naming another path. */
const STRIPE_ID = /^[\w-][\w.-]{0,254}$/;

export type Reader = ReturnType<typeof createReader>;

/** Reads one resource as flat records that have `fields`, or every field. */
export function createReader(api: StripeApi, resource: Resource, fields?: string[]) {
  const columns = pickColumns(resource.columns, fields);
  const used = Object.values(columns);
  const expand = [...new Set(used.flatMap((each) => each.expand ?? []))];
  const path = `/v1/${resource.stream}`;
  const expandListed = { "expand[]": expand.map((each) => `data.${each}`) };
  const query = { ...resource.query, ...expandListed };

  async function listAll<T extends { id: string }>(from: string, filter: Query, all: T[] = []): Promise<T[]> {
    for (let more = true; more; ) {
      const page = await api.list<T>(from, { ...filter, limit: MAX_PAGE, starting_after: all.at(-1)?.id });
      all.push(...page.data);
      more = page.more;
    }
    return all;
  }

  async function recordsOf(objects: StripeObject[]): Promise<DataRecord[]> {
    for (const list of new Set(objects.flatMap((object) => used.flatMap((each) => each.list?.(object) ?? [])))) {
      if (list.has_more) await listAll(list.url, {}, list.data);
    }
    return objects.map((object) => flatten(columns, object));
  }

  async function each<T>(ids: string[], fetch: (id: string) => Promise<T>): Promise<T[]> {
    const found: T[] = [];
    for (const run of chunks(ids, AT_ONCE)) found.push(...(await Promise.all(run.map(fetch))));
    return found;
  }

  /** Only products can be listed by id. */
  async function objectsWith(ids: string[]): Promise<StripeObject[]> {
    if (resource.stream !== "products") {
      const found = await each(ids, (id) => api.find<StripeObject>(`${path}/${id}`, { "expand[]": expand }));
      return found.filter((object) => object !== undefined);
    }
    const found: StripeObject[] = [];
    for (const run of chunks(ids, MAX_PAGE)) {
      found.push(...(await api.list<StripeObject>(path, { ...query, "ids[]": run, limit: MAX_PAGE })).data);
    }
    return found;
  }

  return {
    path,
    query,
    expandListed,
    watches: [...resource.watches, ...used.flatMap((each) => each.watches ?? [])],
    recordsOf,
    /** The records that still exist among `ids`. */
    byIds: async (ids: string[]) => recordsOf(await objectsWith(ids.filter((id) => STRIPE_ID.test(id)))),
    async byCustomers(ids: string[]) {
      const ofOne = (customer: string) =>
        listAll<StripeObject>(path, { ...query, customer }).catch((error) => {
          if (isMissing(error)) return [];
          throw error;
        });
      return recordsOf((await each(ids, ofOne)).flat().reverse());
    },
  };
}
