import { type Context, Hono } from "hono";

export interface Contact {
  id: string | number;
  updated_at?: string;
  [field: string]: unknown;
}

export interface SeenRequest {
  method: string;
  /** The path with its query, as it was sent. */
  path: string;
  headers: Record<string, string>;
  body: string;
}

const MAX_PAGE = 50;

/**
 * A REST API with one collection, offered in each style of paging. Like real ones it caps a page's size without
 * saying so, refuses a whole batch for one bad record, and quotes the key that it does not accept.
 */
export function createHttpSimulator({ apiKey = "http-simulator-key", now = Date.now } = {}) {
  const state = {
    apiKey,
    /** What the list routes give, least recently changed first. */
    contacts: new Map<string, Contact>(),
    /** What was written, by email. */
    received: new Map<string, Record<string, unknown>>(),
    notes: [] as unknown[],
    requests: [] as SeenRequest[],
    /** Answers in place of the API while it gives a response. */
    intercept: undefined as ((request: SeenRequest) => Response | undefined) | undefined,
    put(contact: Contact): void {
      state.contacts.delete(String(contact.id));
      state.contacts.set(String(contact.id), { updated_at: new Date(now()).toISOString(), ...contact });
    },
    fetch: async (request: Request): Promise<Response> => app.fetch(request),
  };
  const noteKeys = new Set<string>();
  const app = new Hono();

  app.use(async (c, next) => {
    const { pathname, search } = new URL(c.req.url);
    const seen = { method: c.req.method, path: pathname + search, headers: c.req.header(), body: await c.req.text() };
    state.requests.push(seen);
    const instead = state.intercept?.(seen);
    if (instead) return instead;
    const key = c.req.query("api_key") ?? c.req.header("authorization")?.replace("Bearer ", "");
    return key === state.apiKey ? next() : c.json({ error: `The key ${key} is not valid` }, 401);
  });

  const sizeOf = (c: Context) => Math.min(Number(c.req.query("limit") ?? 10), MAX_PAGE);
  function selected(c: Context): Contact[] {
    const { updated_since: since, plan } = c.req.query();
    const changed = ({ updated_at }: Contact) => !since || Date.parse(updated_at ?? "") > Date.parse(since);
    return [...state.contacts.values()].filter((contact) => changed(contact) && (!plan || contact.plan === plan));
  }
  function afterId(c: Context, id: string | undefined) {
    const sorted = selected(c).sort((a, b) => (String(a.id) < String(b.id) ? -1 : 1));
    const rest = sorted.filter((contact) => id === undefined || String(contact.id) > id);
    const data = rest.slice(0, sizeOf(c));
    return { data, last: rest.length > data.length ? String(data.at(-1)?.id) : undefined };
  }
  function linkAfter(c: Context, last: string | undefined): string | null {
    if (last === undefined) return null;
    const url = new URL(c.req.url);
    url.searchParams.set("after", last);
    return url.href;
  }

  app.get("/cursor/contacts", (c) => {
    const cursor = c.req.query("cursor");
    const { data, last } = afterId(c, cursor && atob(cursor));
    return c.json({ data, meta: { next: last === undefined ? null : btoa(last) } });
  });
  app.get("/after/contacts", (c) => {
    const { data, last } = afterId(c, c.req.query("starting_after"));
    return c.json({ data, has_more: last !== undefined });
  });
  app.get("/offset/contacts", (c) => {
    const offset = Number(c.req.query("offset") ?? 0);
    return c.json({ data: selected(c).slice(offset, offset + sizeOf(c)), total: selected(c).length });
  });
  app.get("/page/contacts", (c) => {
    const start = (Number(c.req.query("page") ?? 1) - 1) * sizeOf(c);
    return c.json(selected(c).slice(start, start + sizeOf(c)));
  });
  app.get("/link/contacts", (c) => {
    const { data, last } = afterId(c, c.req.query("after"));
    const next = linkAfter(c, last);
    if (next) c.header("link", `<${c.req.path}>; rel="first", <${next}>; rel="next"`);
    return c.json({ data, links: { next } });
  });
  app.get("/contacts/:id", (c) => {
    const contact = state.contacts.get(c.req.param("id"));
    return contact ? c.json({ data: contact }) : c.json({ error: "No such contact" }, 404);
  });

  app.on(["POST", "PUT"], "/contacts", async (c) => {
    const body = JSON.parse(await c.req.text()) as Record<string, unknown>[] | { contacts?: Record<string, unknown>[] };
    const rows = Array.isArray(body) ? body : body.contacts;
    if (!rows) return c.json({ error: "Send a list" }, 400);
    const bad = rows.find(({ email }) => typeof email !== "string" || email.endsWith(".invalid"));
    if (bad) return c.json({ error: `${bad.email} cannot receive mail` }, 422);
    for (const row of rows) state.received.set(String(row.email), { ...state.received.get(String(row.email)), ...row });
    return c.json({ saved: rows.length });
  });
  app.delete("/contacts/:email", (c) => c.body(null, state.received.delete(c.req.param("email")) ? 204 : 404));
  app.post("/contacts/:id/notes", async (c) => {
    const key = c.req.header("idempotency-key");
    if (!key || !noteKeys.has(key)) state.notes.push({ id: c.req.param("id"), body: JSON.parse(await c.req.text()) });
    if (key) noteKeys.add(key);
    return c.json({ notes: state.notes.length }, 201);
  });

  return state;
}
