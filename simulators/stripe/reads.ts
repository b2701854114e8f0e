import { Hono } from "hono";
import type { Account } from "./account.ts";
import type { Kind, Stored } from "./objects.ts";
import { ACCOUNT_ID, allowOnly, createdWithin, listIn, missing, pageOf, refusal } from "./protocol.ts";

const PAGING = ["limit", "starting_after", "ending_before", "created", "expand"];
const FILTERS: Record<Kind, string[]> = {
  customers: ["email"],
  subscriptions: ["customer", "status"],
  invoices: ["customer", "status", "subscription"],
  charges: ["customer", "payment_intent"],
  products: ["ids"],
  prices: [],
  refunds: ["charge"],
};
const KIND = `:kind{(?:${Object.keys(FILTERS).join("|")})}`;
const FIRST_PAGE = new URLSearchParams();

export function readRoutes({ objects, deleted, events, settings, now }: Account) {
  const newestFirst = (kind: Kind) => [...objects[kind].values()].reverse().sort((a, b) => b.created - a.created);
  const running = (customer: string) =>
    [...objects.subscriptions.values()].filter((each) => each.customer === customer && each.status !== "canceled");

  /** Embedded lists are cut short, and related objects are ids unless expanded. */
  function show(object: Stored, expand: string[]): object {
    const shown: Record<string, unknown> = { ...object };
    if (object.object === "subscription") {
      shown.items = pageOf(object.items?.data ?? [], FIRST_PAGE, `/v1/subscription_items?subscription=${object.id}`);
    }
    if (object.object === "invoice") {
      shown.lines = pageOf(object.lines?.data ?? [], FIRST_PAGE, `/v1/invoices/${object.id}/lines`);
    }
    for (const [name = "", paths] of Map.groupBy(expand, (path) => path.split(".")[0])) {
      const id = String(shown[name]);
      const deeper = paths.flatMap((path) => path.split(".").slice(1));
      const related = objects.customers.get(id) ?? objects.prices.get(id);
      if (name === "subscriptions" && object.object === "customer") {
        shown[name] = pageOf(running(object.id), FIRST_PAGE, `/v1/customers/${object.id}/subscriptions`);
      } else if (name !== "customer" && name !== "default_price") throw refusal(400, `Cannot expand ${name}.`);
      else if (related) shown[name] = show(related, deeper);
      else if (deleted.has(id)) shown[name] = { id, object: "customer", deleted: true };
    }
    return shown;
  }

  function showPage(page: ReturnType<typeof pageOf<Stored>>, params: URLSearchParams) {
    const expand = listIn(params, "expand");
    if (expand.some((path) => !path.startsWith("data."))) throw refusal(400, "Expand a list's items through data.");
    const below = expand.map((path) => path.slice("data.".length));
    return { ...page, data: page.data.map((object) => show(object, below)) };
  }

  function matches(object: Stored, name: string, params: URLSearchParams): boolean {
    const wanted = listIn(params, name);
    if (name === "status" && object.object === "subscription" && (wanted.length === 0 || wanted[0] === "all")) {
      return wanted[0] === "all" || object.status !== "canceled";
    }
    const parent = object.object === "invoice" ? object.parent?.subscription_details?.subscription : undefined;
    const found = name === "ids" ? object.id : name === "subscription" ? parent : Reflect.get(object, name);
    return wanted.length === 0 || wanted.includes(found);
  }

  const paramsOf = ({ url }: { url: string }) => new URL(url).searchParams;
  return new Hono()
    .get("/account", (c) => c.json({ id: ACCOUNT_ID, settings: { dashboard: { display_name: "Example Ltd" } } }))
    .get("/events", (c) => {
      const params = paramsOf(c.req);
      allowOnly(params, [...PAGING, "types"]);
      const types = listIn(params, "types");
      if (types.length > 20) throw refusal(400, "You may specify at most 20 types.");
      // Within one second the order is not documented, so here it is the misleading one.
      const kept = events
        .filter(({ created, visibleAt }) => visibleAt <= now() && created > now() / 1000 - 30 * 86_400)
        .sort((a, b) => b.created - a.created);
      const chosen = kept
        .filter(createdWithin(params))
        .filter(({ type }) => types.length === 0 || types.includes(type));
      return c.json(pageOf(chosen, params, c.req.path, kept));
    })
    .get("/customers/search", (c) => {
      const [, email] = /^email:"((?:[^"\\]|\\.)*)"$/.exec(c.req.query("query") ?? "") ?? [];
      if (!settings.hasSearch || email === undefined) throw refusal(400, "This search is not available.");
      const found = [...objects.customers.values()].filter((each) => each.email?.toLowerCase() === email.toLowerCase());
      const params = paramsOf(c.req);
      params.set("starting_after", params.get("page") ?? "");
      const page = pageOf<Stored>(found, params, c.req.path);
      const next_page = page.has_more ? page.data.at(-1)?.id : null;
      return c.json({ ...showPage(page, params), object: "search_result", next_page });
    })
    .get("/customers/:id/subscriptions", (c) => c.json(pageOf(running(c.req.param("id")), paramsOf(c.req), c.req.path)))
    .get("/subscription_items", (c) => {
      const items = objects.subscriptions.get(c.req.query("subscription") ?? "")?.items?.data ?? [];
      return c.json(pageOf(items, paramsOf(c.req), c.req.path));
    })
    .get("/invoices/:id/lines", (c) =>
      c.json(pageOf(objects.invoices.get(c.req.param("id"))?.lines?.data ?? [], paramsOf(c.req), c.req.path)),
    )
    .get(`/${KIND}`, (c) => {
      const [kind, params] = [c.req.param("kind") as Kind, paramsOf(c.req)];
      allowOnly(params, [...PAGING, ...FILTERS[kind]]);
      const customer = params.get("customer");
      if (customer && !objects.customers.has(customer)) throw missing(customer, 400);
      const all: Stored[] = newestFirst(kind);
      const chosen = all
        .filter(createdWithin(params))
        .filter((object) => FILTERS[kind].every((name) => matches(object, name, params)));
      return c.json(showPage(pageOf(chosen, params, c.req.path, all), params));
    })
    .get(`/${KIND}/:id`, (c) => {
      const { kind, id } = c.req.param() as { kind: Kind; id: string };
      const object = objects[kind].get(id);
      if (object) return c.json(show(object, listIn(paramsOf(c.req), "expand")));
      if (kind === "customers" && deleted.has(id)) return c.json({ id, object: "customer", deleted: true });
      throw missing(id);
    });
}
