import type Stripe from "stripe";
import { type DataRecord, valueAt } from "../../records/values.ts";
import { DAY_MS } from "../../time.ts";
import type { Source } from "../contract/source.ts";
import { requireOwnKeys, scanWindow, WINDOW_START, type Window, type WindowPage } from "../shared/window-cursor.ts";
import { MAX_PAGE, type StripeApi } from "./api.ts";
import { newer, older } from "./paging.ts";
import { createReader, type Reader } from "./reader.ts";
import type { Resource, StripeObject, Watch } from "./resource.ts";

/** Events can become visible late, and Stripe forgets them after 30 days. */
const RULES = { overlapMs: 5 * 60_000, memoryMs: 29 * DAY_MS };

/**
 * Stripe lists by creation only, so a full pass lists everything and later passes read events. An event says only that
 * an object changed: the object is then fetched, which makes the order of events within a second irrelevant.
 * A position is `list` or `events`, then the creation time and id of the last object read.
 */
export function stripeSource(api: StripeApi, resource: Resource): Source {
  async function readPage(reader: Reader, { full, from, position }: Window, limit: number): Promise<WindowPage> {
    const [phase = full ? "list" : "events", created, id] = position?.split(":") ?? [];
    const place = id ? { created: Number(created), id } : undefined;
    const bounds = { limit: Math.min(limit, MAX_PAGE), "created[gte]": from && Math.ceil(from / 1000) };
    const past = (object?: StripeObject) => `${phase}:${object?.created}:${object?.id}`;
    if (phase === "list") {
      const { data, more } = await newer(api, reader.path, { ...reader.query, ...bounds }, place);
      // Objects older than the sync's starting point may have changed since, and only events tell.
      const next = more ? past(data.at(-1)) : from === undefined ? undefined : "events";
      return { records: await reader.recordsOf(data), next, changedAt: [], positionAfter: (at) => past(data[at]) };
    }
    const types = [...new Set(reader.watches.flatMap((watch) => watch.types))];
    const { data, more } = await older<Stripe.Event>(api, "/v1/events", { "types[]": types, ...bounds }, place);
    const records = await changedRecords(reader, data.toReversed());
    return {
      records,
      next: more ? past(data.at(-1)) : undefined,
      changedAt: data.map(({ created }) => created * 1000),
    };
  }

  return {
    defaults: { key: "id" },
    fullPassHours: 7 * 24,
    minIntervalMinutes: resource.minIntervalMinutes,
    incremental: () => true,
    uniqueKeys: async ({ key }) => key === "id",
    start: () => WINDOW_START,
    async check(selection) {
      requireOwnKeys(selection, resource.columns.updated_at && "updated_at");
      // A key that cannot read events would get through the first pass, and then never see a change.
      await api.list("/v1/events", { limit: 1 });
      return [];
    },
    scan: (selection, cursor, limit) =>
      scanWindow(api.host, RULES, { selection, cursor }, (window) =>
        readPage(createReader(api, resource, selection.fields), window, limit),
      ),
    lookup: async ({ fields }, keys) => ({ records: await createReader(api, resource, fields).byIds(keys) }),
  };
}

function idIn({ type, data }: Stripe.Event, { types, from, attributes }: Watch): string[] {
  const before = "previous_attributes" in data ? data.previous_attributes : undefined;
  const matters = !attributes || !before || attributes.some((name) => name in before);
  const id = valueAt({ ...data.object }, from);
  return types.includes(type) && matters && typeof id === "string" ? [id] : [];
}

/** The present state of everything that `events` touch, each fetched once. */
async function changedRecords(reader: Reader, events: Stripe.Event[]): Promise<DataRecord[]> {
  const named = (byCustomer: boolean) => {
    const watches = reader.watches.filter((watch) => Boolean(watch.byCustomer) === byCustomer);
    return [...new Set(events.flatMap((event) => watches.flatMap((watch) => idIn(event, watch))))];
  };
  const related = await reader.byCustomers(named(true));
  const have = new Set(related.map(({ id }) => id));
  return [...related, ...(await reader.byIds(named(false).filter((id) => !have.has(id))))];
}
