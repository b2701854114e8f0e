import { z } from "zod";
import type { ActionResult } from "../contract/action.ts";
import { chunks } from "../shared/chunks.ts";
import type { ShopifyApi } from "./api.ts";

/** A mutation costs 10 points, and one query 1,000 at most. */
const PER_REQUEST = 25;

const payloads = z.record(z.string(), z.object({ userErrors: z.array(z.object({ message: z.string() })) }));

/** One mutation, which does or fails to do the input at `positions`. */
export interface Call {
  positions: number[];
  variables: Record<string, unknown>;
}

/** Runs `mutation` once for each call, several to a request. `types` gives the GraphQL type of each argument. */
export async function mutateEach(
  api: ShopifyApi,
  mutation: string,
  types: Record<string, string>,
  calls: Call[],
): Promise<ActionResult & { failedPositions: number[] }> {
  const names = Object.keys(types);
  const failures: { position: number; errors: string[] }[] = [];
  for (const run of chunks(calls, PER_REQUEST)) {
    const declared = run.flatMap((_, at) => names.map((name) => `$${name}${at}: ${types[name]}`));
    const fields = run.map(
      (_, at) => `call${at}: ${mutation}(${names.map((name) => `${name}: $${name}${at}`)}) { userErrors { message } }`,
    );
    const variables = run.flatMap((call, at) => names.map((name) => [`${name}${at}`, call.variables[name]]));
    const data = await api.run(
      payloads,
      `mutation(${declared}) { ${fields.join(" ")} }`,
      Object.fromEntries(variables),
    );
    run.forEach(({ positions }, at) => {
      const errors = data[`call${at}`]?.userErrors.map(({ message }) => message);
      if (errors?.length !== 0) failures.push(...positions.map((position) => ({ position, errors: errors ?? [] })));
    });
  }
  if (calls.length > 0 && failures.length === calls.flatMap(({ positions }) => positions).length) {
    const detail = failures[0]?.errors.join(" ");
    throw api.host.error({ kind: "refused", reason: "refused", summary: "Shopify refused the change.", detail });
  }
  return { httpStatus: 200, reply: { failures }, failedPositions: failures.map(({ position }) => position) };
}
