import { once } from "node:events";
import type { PGlite } from "@electric-sql/pglite";
import { serve } from "@hono/node-server";
import { type BrevoState, createBrevoSimulator } from "../../../simulators/brevo/index.ts";
import { readPrivate, writePrivate } from "../private-file.ts";
import { listenOn } from "./ports.ts";

export const brevoKey = "xkeysib-simulated";

interface Customer {
  id: number;
  email: string;
  first_name: string | null;
  last_name: string;
}

/** An account that knows some customers already, a few of whom have unsubscribed, so that a first plan has updates. */
export async function seedBrevo(file: string, shop: PGlite): Promise<void> {
  const brevo = createBrevoSimulator();
  brevo.addAttribute("COUNTRY");
  brevo.addAttribute("TOTAL_SPENT", "float");
  brevo.addAttribute("LAST_ORDER", "date");
  const { rows } = await shop.query<Customer>(
    "select * from customers where accepts_marketing and id % 8 = 0 order by id",
  );
  for (const { id, email, first_name, last_name } of rows) {
    brevo.addContact({
      email,
      attributes: { ...(first_name && { FIRSTNAME: first_name }), LASTNAME: last_name },
      listIds: [2],
    });
    if (id % 200 === 0) brevo.unsubscribe(email);
  }
  writePrivate(file, brevo.state);
}

/** The account is saved before each reply, so after any crash it holds all that a ledger says was delivered. */
export function serveBrevo(file: string, lastPort: number | undefined): Promise<number> {
  const brevo = createBrevoSimulator({ apiKey: brevoKey, state: readPrivate<BrevoState>(file), rateLimits: false });
  let saved = JSON.stringify(brevo.state);
  const fetch = async (request: Request) => {
    const response = await brevo.fetch(request);
    brevo.requests.length = 0;
    const current = JSON.stringify(brevo.state);
    if (current !== saved) writePrivate(file, brevo.state);
    saved = current;
    return response;
  };
  return listenOn(lastPort, (port) =>
    once(serve({ fetch, hostname: "127.0.0.1", port, overrideGlobalObjects: false }), "listening"),
  );
}
