import type { Contact } from "../../../simulators/brevo/index.ts";
import { getLists, learnTables, select } from "../plain/steps.ts";
import type { Shop } from "../shop.ts";
import { campaigns, contacts, customers, is, learn, orders, query, read } from "../steps.ts";
import type { Task } from "../task.ts";
import type { World } from "../world.ts";

interface Campaign {
  name: string;
  statistics: { globalStats: { uniqueViews: number; delivered: number } };
}
type Order = Shop["orders"][number];

/** A customer with several orders, whom Brevo can mail through a list. */
export function regular({ shop, brevo }: World) {
  const found = shop.customers.find(({ id, email }) => {
    const contact = brevo.contact(email);
    const bought = shop.orders.filter(({ customer_id }) => customer_id === id);
    return contact?.listIds.length && !contact.emailBlacklisted && bought.length > 3;
  });
  if (!found) throw new Error("The shop is too small to have a regular customer.");
  return found;
}

const standing = ({ emailBlacklisted, listIds }: Contact, lists: { id: number; name: string }[]) => ({
  subscribed: !emailBlacklisted,
  lists: listIds.map((id) => lists.find((list) => list.id === id)?.name),
});
const newestFirst = (found: Order[]) => found.toSorted((a, b) => Date.parse(b.placed_at) - Date.parse(a.placed_at));
const totals = (found: Order[]) => found.slice(0, 3).map(({ id, total }) => [id, Number(total)]);
const openRate = ({ name, statistics: { globalStats } }: Campaign) => [
  name,
  globalStats.uniqueViews / globalStats.delivered,
];

export function lookUps(world: World): Task[] {
  const { id, email } = regular(world);
  const fields = ["id", "total", "placed_at"];
  return [
    {
      name: "One contact",
      kind: "look-up",
      request: `Is ${email} subscribed, and to which lists?`,
      expected: ({ brevo }) => standing(brevo.contact(email) as Contact, brevo.state.lists),
      solvers: {
        plain: async (agent) => standing(await agent.call("get_contact", { identifier: email }), await getLists(agent)),
        async reads(agent) {
          const lists = Object.entries(await learn(agent, "brevo")).map(([name, id]) => ({ id, name }));
          const { records } = await read<Contact>(agent, contacts(), { id: email });
          return standing(records[0] as Contact, lists);
        },
      },
    },
    {
      name: "A customer's orders",
      kind: "look-up",
      request: `What were the last three orders of ${email}?`,
      expected: ({ shop }) => totals(newestFirst(shop.orders.filter(({ customer_id }) => customer_id === id))),
      solvers: {
        async plain(agent) {
          await learnTables(agent, "customers", "orders");
          const sql = `select o.id, total, placed_at from orders o join customers c on c.id = customer_id where lower(email) = lower('${email}') order by placed_at desc limit 3`;
          return totals(await select(agent, sql));
        },
        async reads(agent) {
          await learn(agent, "shop");
          const [customer] = (await read(agent, customers(is("email", "eq", email)), { fields: ["id"] })).records;
          const { records } = await read<Order>(agent, orders(is("customer_id", "eq", customer?.id)), { fields });
          return totals(newestFirst(records));
        },
        async query(agent) {
          await learn(agent, "shop");
          const join = { ...customers(is("email", "eq", email)), type: "inner", left: "customer_id", right: "id" };
          const orderBy = [{ field: "placed_at", direction: "desc" }];
          return totals(await query(agent, { from: orders(), join, fields, orderBy, limit: 3 }));
        },
      },
    },
    {
      name: "The last campaign",
      kind: "look-up",
      request: "What was the open rate of our last campaign?",
      expected: ({ brevo }) => openRate(brevo.state.campaigns.at(-1) as unknown as Campaign),
      solvers: {
        async plain(agent) {
          const input = { status: "sent", statistics: "globalStats", excludeHtmlContent: true, limit: 1 };
          return (await agent.call<{ campaigns: Campaign[] }>("get_campaigns", input)).campaigns.map(openRate)[0];
        },
        async reads(agent) {
          await learn(agent, "brevo");
          const { records } = await read<Campaign>(agent, campaigns(is("status", "eq", "sent")), { limit: 1 });
          return records.map(openRate)[0];
        },
      },
    },
  ];
}
