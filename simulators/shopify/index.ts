import { buildSchema, execute, GraphQLError, getOperationAST, parse, validate } from "graphql";
import { Hono } from "hono";
import { z } from "zod";
import { actualCost, createBucket, requestedCost } from "./cost.ts";
import { resolvers } from "./resolvers.ts";
import { typeDefinitions } from "./schema.ts";
import { createShop } from "./shop.ts";

export interface ShopifyOptions {
  clientId?: string;
  clientSecret?: string;
  /** The token of a custom app, which never expires. */
  accessToken?: string;
  now?: () => number;
}

const TOKEN_SECONDS = 86_399;
const MAX_COST = 1000;
const graphqlRequest = z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).default({}) });
const failure = (message: string, code: string) => [{ message, extensions: { code } }];

export function createShopifySimulator(options: ShopifyOptions = {}) {
  const { clientId = "shopify-client-id", clientSecret = "shopify-client-secret", now = Date.now } = options;
  const { accessToken = "shopify-static-token" } = options;
  const schema = buildSchema(typeDefinitions);
  const shop = createShop(now);
  const bucket = createBucket(now);
  /** Token to the time at which it expires. */
  const tokens = new Map<string, number>();
  const requests: (z.infer<typeof graphqlRequest> & { throttled?: boolean })[] = [];
  const faults = {
    /** Why the token exchange is refused. */
    grant: undefined as "shop_not_permitted" | "app_not_installed" | undefined,
    servedVersion: "2026-10",
  };

  async function answer(request: (typeof requests)[number], debug: boolean, madeInAdmin: boolean) {
    const document = parse(request.query);
    const operation = getOperationAST(document);
    const invalid = validate(schema, document);
    if (invalid.length > 0 || !operation) return { errors: invalid };
    const mutates = operation.operation === "mutation";
    const { selectionSet } = operation;
    const requestedQueryCost = mutates
      ? selectionSet.selections.length * 10
      : requestedCost(selectionSet, request.variables);
    if (requestedQueryCost > MAX_COST) return { errors: failure("Query cost exceeds the limit.", "MAX_COST_EXCEEDED") };
    const cost = (actualQueryCost: number | null) => ({
      requestedQueryCost,
      actualQueryCost,
      throttleStatus: bucket.status(),
    });
    if (requestedQueryCost > bucket.status().currentlyAvailable) {
      request.throttled = true;
      return { errors: failure("Throttled", "THROTTLED"), extensions: { cost: cost(null) } };
    }
    const ignored: string[] = [];
    const barred = madeInAdmin && shop.settings.plan === "Basic";
    const seen = barred ? { ...shop, settings: { ...shop.settings, approvedForCustomerData: false } } : shop;
    const rootValue = resolvers(seen, ignored);
    const result = await execute({ schema, document, rootValue, variableValues: request.variables });
    const spent = mutates ? requestedQueryCost : Math.min(requestedQueryCost, actualCost(result.data));
    bucket.spend(spent);
    const warnings = ignored.map((field) => ({ field, message: "Invalid search field for this query." }));
    return { ...result, extensions: { cost: cost(spent), ...(debug && { search: [{ warnings }] }) } };
  }

  const app = new Hono()
    .post("/admin/oauth/access_token", async (c) => {
      const expected = { client_id: clientId, client_secret: clientSecret, grant_type: "client_credentials" };
      const given = z.record(z.string(), z.unknown()).parse(await c.req.json());
      const wrong = Object.entries(expected).some(([name, value]) => given[name] !== value);
      if (wrong || faults.grant)
        return c.html(`<title>400 - Oauth error ${faults.grant ?? "invalid_request"}</title>`, 400);
      const token = `shpat_${crypto.randomUUID()}`;
      tokens.set(token, now() + TOKEN_SECONDS * 1000);
      return c.json({ access_token: token, scope: shop.settings.scopes.join(), expires_in: TOKEN_SECONDS });
    })
    .post("/admin/api/:version/graphql.json", async (c) => {
      const token = c.req.header("x-shopify-access-token") ?? "";
      if (token !== accessToken && (tokens.get(token) ?? 0) <= now()) {
        return c.json({ errors: `[API] Invalid API key or access token (${token})` }, 401);
      }
      const request = graphqlRequest.parse(await c.req.json());
      requests.push(request);
      c.header("x-shopify-api-version", faults.servedVersion);
      return c.json(await answer(request, c.req.header("shopify-search-query-debug") === "1", token === accessToken));
    })
    .onError((error, c) =>
      error instanceof GraphQLError ? c.json({ errors: [error] }) : c.json({ errors: "Bad Request" }, 400),
    );

  const { add, update, remove, records, settings, erasureRequests } = shop;
  const fetch = async (request: Request) => app.fetch(request);
  const credentials = { clientId, clientSecret, accessToken };
  return {
    fetch,
    ...credentials,
    add,
    update,
    remove,
    records,
    settings,
    erasureRequests,
    bucket,
    tokens,
    requests,
    faults,
  };
}
