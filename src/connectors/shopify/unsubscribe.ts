import { z } from "zod";
import { OperationError } from "../../errors.ts";
import { foldMatch } from "../../records/values.ts";
import { plural } from "../../wording.ts";
import { type Action, defineAction } from "../contract/action.ts";
import { chunks } from "../shared/chunks.ts";
import { flatten, pickColumns } from "../shared/columns.ts";
import { MAX_PAGE, type ShopifyApi } from "./api.ts";
import { mutateEach } from "./mutate.ts";
import { customers } from "./resources.ts";
import { gidOf, node, selectionOf } from "./selection.ts";
import { SHOWN } from "./targets.ts";

const input = z.strictObject({ emails: z.array(z.email()).min(1).max(MAX_PAGE) });
const byAlias = z.record(z.string(), node.nullable());

/** By identifier, because the `email:` filter is tokenised and its index trails. */
async function customersWith(api: ShopifyApi, emails: string[]) {
  const columns = pickColumns(customers.columns, ["email_marketing_state"]);
  const found = [];
  for (const run of chunks(emails, 50)) {
    const fields = run.map(
      (_, at) => `e${at}: customerByIdentifier(identifier: { emailAddress: $e${at} }) ${selectionOf(columns)}`,
    );
    const query = `query(${run.map((_, at) => `$e${at}: String!`)}) { ${fields.join(" ")} }`;
    const data = await api.run(
      byAlias,
      query,
      Object.fromEntries(run.map((email, at) => [`e${at}`, foldMatch(email)])),
    );
    found.push(...run.map((_, at) => data[`e${at}`]).map((each) => (each ? flatten(columns, each) : null)));
  }
  return found;
}

/** The same mutation can subscribe, so the state is a constant here and never an input. */
export function unsubscribe(api: ShopifyApi): Action {
  return defineAction({
    description: "Unsubscribe customers from email marketing, by address.",
    input,
    risk: "medium",
    repeat: "always",
    summary: ({ emails }) =>
      `Unsubscribe ${emails.length === 1 ? emails[0] : plural(emails.length, "customer")} from email marketing`,
    async check({ emails }) {
      if ((await customersWith(api, emails)).some((each) => each !== null)) return;
      const next = 'Find the customer with shopify.read on "customers".';
      throw new OperationError("invalid_input", "emails: no customer of the shop has any of these addresses.", next);
    },
    items: "emails",
    async preview({ emails }) {
      const shown = emails.slice(0, SHOWN);
      const live = await customersWith(api, shown);
      const changes = shown.map((label, at) => {
        const before = live[at] ? { email_marketing_state: live[at].email_marketing_state } : null;
        return { label, before, after: before && { email_marketing_state: "UNSUBSCRIBED" } };
      });
      return { changes, omitted: emails.length - shown.length, notes: ["Countersign cannot undo this."] };
    },
    async run({ emails }) {
      const live = await customersWith(api, emails);
      const unknown = live.flatMap((customer, position) => (customer ? [] : position));
      // Someone who has already unsubscribed is skipped, so that the original date is preserved.
      const calls = live.flatMap((customer, position) => {
        if (!customer || customer.email_marketing_state === "UNSUBSCRIBED") return [];
        const customerId = gidOf(customers, String(customer.id));
        const emailMarketingConsent = { marketingState: "UNSUBSCRIBED" };
        return { positions: [position], variables: { input: { customerId, emailMarketingConsent } } };
      });
      const types = { input: "CustomerEmailMarketingConsentUpdateInput!" };
      const result = await mutateEach(api, "customerEmailMarketingConsentUpdate", types, calls);
      return { ...result, failedPositions: [...unknown, ...result.failedPositions].sort((a, b) => a - b) };
    },
  });
}
