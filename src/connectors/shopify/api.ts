import { z } from "zod";
import type { Host } from "../contract/connector.ts";
import type { Reply } from "../contract/http.ts";
import { isFault } from "../contract/provider-error.ts";
import { parseReply } from "../shared/reply.ts";
import { type ShopifyConfig, shopAddress } from "./config.ts";
import { costOf, grantFault, graphqlFault } from "./faults.ts";

export const API_VERSION = "2026-10";
/** The most that a page or an input list can hold. */
export const MAX_PAGE = 250;
/**
 * The smallest plan restores this many points in five seconds, which is short enough for the client to sleep through.
 */
const TARGET_COST = 450;

const grant = z.object({ access_token: z.string().min(1), expires_in: z.number().default(86_399) });

export interface ShopifyApi {
  host: Host;
  /** Runs a query or mutation and gives its `data`. */
  run<T>(data: z.ZodType<T>, query: string, variables?: object): Promise<T>;
  /** Runs a query for as many of `wanted` records as its cost allows. Gives that number beside the data. */
  runSized<T>(
    data: z.ZodType<T>,
    query: string,
    wanted: number,
    variables: (size: number) => object,
  ): Promise<{ data: T; size: number }>;
  /** The API version that served the last request. */
  servedVersion(): string | undefined;
}

export function createShopifyApi(config: ShopifyConfig, host: Host): ShopifyApi {
  const baseUrl = shopAddress(config);
  /**
   * Shopify does not publish its cost formula, so the page size that each query can afford is learned from its replies.
   */
  const sizes = new Map<string, number>();
  let token = config.accessToken;
  let served: string | undefined;

  async function exchange() {
    const reply = await host.http({ baseUrl, fault: grantFault, bucket: () => ({ name: "token" }) }).send({
      method: "POST",
      path: "/admin/oauth/access_token",
      json: { client_id: config.clientId, client_secret: config.clientSecret, grant_type: "client_credentials" },
      safe: true,
    });
    const { access_token, expires_in } = parseReply(host, grant, reply.json);
    return { value: access_token, ttlMs: expires_in * 900 };
  }

  async function post(query: string, variables: object, onReply?: (reply: Reply) => void, renew = false) {
    const key = token && !renew ? token : await host.remember("token", exchange, renew);
    token = key;
    const http = host.http({
      baseUrl,
      headers: { "x-shopify-access-token": key, "shopify-search-query-debug": "1" },
      fault(reply, usual) {
        onReply?.(reply);
        const fault = graphqlFault(reply, usual);
        // An exchanged token is not in the config, so the shared redaction does not know it.
        return fault && { ...fault, detail: fault.detail?.replaceAll(key, "[secret]") };
      },
    });
    const path = `/admin/api/${API_VERSION}/graphql.json`;
    return http.send({ method: "POST", path, json: { query, variables }, safe: query.startsWith("query") });
  }

  async function run<T>(data: z.ZodType<T>, query: string, variables: object = {}, onReply?: (reply: Reply) => void) {
    const reply = await post(query, variables, onReply).catch((error) => {
      if (config.accessToken || !token || !isFault(error, "account") || error.fault.status !== 401) throw error;
      return post(query, variables, onReply, true);
    });
    served = reply.headers.get("x-shopify-api-version") ?? undefined;
    return parseReply(host, z.object({ data }), reply.json).data;
  }

  async function runSized<T>(data: z.ZodType<T>, query: string, wanted: number, variables: (size: number) => object) {
    for (;;) {
      const size = Math.min(wanted, sizes.get(query) ?? MAX_PAGE);
      const learn = (reply: Reply) => {
        const cost = costOf(reply)?.requestedQueryCost ?? 0;
        if (cost > TARGET_COST) sizes.set(query, Math.max(1, Math.floor((size * TARGET_COST) / cost)));
      };
      try {
        return { data: await run(data, query, variables(size), learn), size };
      } catch (error) {
        if (size === 1 || !isFault(error, "refused") || error.fault.reason !== "query_too_costly") throw error;
        sizes.set(query, Math.min(sizes.get(query) ?? size, Math.floor(size / 2)));
      }
    }
  }

  return { host, run, runSized, servedVersion: () => served };
}
