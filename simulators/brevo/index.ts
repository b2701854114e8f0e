import { Hono } from "hono";
import { type ContactChange, createContactBook } from "./contact-book.ts";
import { contactRoutes } from "./contact-routes.ts";
import { crmRoutes } from "./crm-routes.ts";
import { finishImports, importRoutes, reportRoutes } from "./import-routes.ts";
import { listRoutes } from "./list-routes.ts";
import { messageRoutes } from "./message-routes.ts";
import { missing, Refusal } from "./protocol.ts";
import { createRateLimits } from "./rate-limits.ts";
import { shopRoutes } from "./shop-routes.ts";
import { type Attribute, type BrevoState, isoNow, newAccount, nextId, type World } from "./state.ts";

export type { BrevoState, Contact } from "./state.ts";

export interface BrevoSimulatorOptions {
  apiKey?: string;
  now?: () => number;
  /** The `state` of an earlier simulator, to go on from. */
  state?: BrevoState;
  /** False switches Brevo's rate limits off. */
  rateLimits?: boolean;
}

export interface LoggedRequest {
  method: string;
  /** Without `/v3` and the query. */
  path: string;
  query: string;
  /** 0 if the connection was dropped. */
  status: number;
}

export interface Interruption {
  /** Tested against "POST /contacts". Any request if absent. */
  route?: RegExp;
  /** The reply. If absent, the connection is dropped. */
  status?: number;
  /** The request takes effect first. */
  afterCommit?: boolean;
  resetSeconds?: number;
  /** Matching requests to let through first. */
  skip?: number;
  times?: number;
}

const IP_BLOCKED =
  "We have detected you are using an unrecognised IP address 203.0.113.7. " +
  "Add it at https://app.brevo.com/security/authorised_ips";

/** One Brevo account, with its API under `/v3`. */
export function createBrevoSimulator(options: BrevoSimulatorOptions = {}) {
  const { apiKey = "xkeysib-simulated", now = () => Date.now(), state = newAccount(), rateLimits = true } = options;
  const world: World = { state, faults: {}, now };
  const book = createContactBook(world);
  const admit = createRateLimits(now);
  const requests: LoggedRequest[] = [];
  const interruptions: (Interruption & { skip: number; times: number })[] = [];

  const app = new Hono();
  app.onError((error, c) => {
    if (!(error instanceof Refusal)) throw error;
    return c.json({ code: error.code, message: error.message, metadata: error.metadata }, error.status);
  });
  app.notFound((c) => c.json({ code: "not_found", message: "Invalid route/ method passed" }, 404));
  app.route("/", reportRoutes(world));
  app.use("/v3/*", async (c, next) => {
    if (c.req.header("api-key") !== apiKey) throw new Refusal(401, "unauthorized", "Key not found");
    if (world.faults.ipBlocked) throw new Refusal(401, "unauthorized", IP_BLOCKED);
    if (rateLimits) {
      const { allowed, headers } = admit(`${c.req.method} ${c.req.path.slice(3)}`);
      for (const [name, value] of Object.entries(headers)) c.header(name, value);
      if (!allowed) return c.text("Too Many Requests", 429);
    }
    finishImports(world, book);
    return next();
  });
  app.get("/v3/account", (c) =>
    c.json({
      ...state.account,
      plan: [{ type: "subscription", credits: world.faults.noCredits ? 0 : 20_000, creditsType: "sendLimit" }],
      relay: { enabled: true },
      marketingAutomation: { enabled: true, key: "simulated-tracker-key" },
    }),
  );
  // `/contacts/:identifier` comes last, since it would also match `/contacts/lists`.
  for (const routes of [listRoutes, importRoutes, messageRoutes, shopRoutes]) app.route("/v3", routes(world, book));
  app.route("/v3", crmRoutes(world));
  app.route("/v3", contactRoutes(book));

  async function answer(request: Request, route: string): Promise<Response> {
    const due = interruptions.find((each) => each.times > 0 && (each.route?.test(route) ?? true));
    if (!due || due.skip-- > 0) return app.fetch(request);
    due.times--;
    if (due.afterCommit) await app.fetch(request);
    if (!due.status) throw new TypeError("The connection was dropped");
    const limited = { "x-sib-ratelimit-remaining": "0", "x-sib-ratelimit-reset": String(due.resetSeconds ?? 1) };
    return new Response("Interrupted", { status: due.status, headers: due.status === 429 ? limited : {} });
  }

  return {
    apiKey,
    /** Plain JSON. Add and remove contacts through the functions below, which keep their index. */
    state,
    faults: world.faults,
    requests,
    async fetch(request: Request): Promise<Response> {
      const { pathname, search } = new URL(request.url);
      const logged = { method: request.method, path: pathname.replace(/^\/v3/, ""), query: search, status: 0 };
      requests.push(logged);
      const response = await answer(request, `${logged.method} ${logged.path}`);
      logged.status = response.status;
      return response;
    },
    /** Makes the next matching request fail. */
    interrupt: (interruption: Interruption) => void interruptions.push({ skip: 0, times: 1, ...interruption }),
    contacts: book.all,
    contact: (email: string) => book.find("email", email),
    /** Creates or updates a contact, as a person would in Brevo. */
    addContact: (contact: ContactChange & { email: string }) => book.upsert(contact),
    deleteContact: (email: string) => book.remove(book.find("email", email) ?? missing("Contact")),
    /** The person follows an unsubscribe link: for all email, or for one list. */
    unsubscribe(email: string, listId?: number): void {
      const contact = book.find("email", email) ?? missing("Contact");
      if (listId === undefined) Object.assign(contact, { emailBlacklisted: true, unsubscribedAt: isoNow(world) });
      else contact.listUnsubscribed.push(listId);
      if (!world.faults.quietUnsubscribes) contact.modifiedAt = isoNow(world);
    },
    addAttribute: (name: string, type = "text", rest: Partial<Attribute> = {}) =>
      void state.attributes.push({ name, type, category: "normal", ...rest }),
    /** Gives the new list's id. */
    addList(name: string): number {
      const id = nextId(state, "list");
      state.lists.push({ id, name, folderId: 1 });
      return id;
    },
    finishImports: () => finishImports(world, book, Infinity),
  };
}
export type BrevoSimulator = ReturnType<typeof createBrevoSimulator>;
