import type { Row } from "../agent.ts";
import { getList, getMembers, learnTables, select } from "../plain/steps.ts";
import { type Shop, sum } from "../shop.ts";
import {
  all,
  contacts,
  count,
  customers,
  is,
  learn,
  lists,
  onList,
  orders,
  query,
  read,
  readAll,
  runCode,
} from "../steps.ts";
import type { Task } from "../task.ts";

const [FROM, UNTIL] = ["2025-10-01T00:00:00Z", "2026-01-01T00:00:00Z"];

/** Paid orders of the last quarter of 2025, as a test, as SQL and as a `where`. */
export const quarter = {
  of: (shop: Shop) =>
    shop.orders.filter(({ status, placed_at }) => {
      const time = Date.parse(placed_at);
      return status === "paid" && time >= Date.parse(FROM) && time < Date.parse(UNTIL);
    }),
  sql: `from orders join customers c on c.id = customer_id where status = 'paid' and placed_at >= '${FROM}' and placed_at < '${UNTIL}'`,
  where: [is("status", "eq", "paid"), is("placed_at", "gte", FROM), is("placed_at", "lt", UNTIL)],
};

function byCountry(sold: Row[], buyers: Row[]) {
  const countries = new Map(buyers.map(({ id, country }) => [id, country]));
  const groups = Map.groupBy(sold, ({ customer_id }) => countries.get(customer_id));
  return Object.fromEntries(
    [...groups].map(([country, rows]) => [country, sum(rows.map(({ total }) => Number(total)))]),
  );
}
const revenues = (rows: Row[]) => Object.fromEntries(rows.map(({ country, revenue }) => [country, Number(revenue)]));
const newsletter = lists(is("name", "eq", "Newsletter"));
const blocked = is("emailBlacklisted", "eq", true);

export const counts: Task[] = [
  {
    name: "A list's size",
    kind: "count",
    request: "How many people are on the Newsletter list?",
    expected: ({ brevo, lists }) => brevo.contacts().filter(({ listIds }) => listIds.includes(lists.newsletter)).length,
    solvers: {
      plain: async (agent) => (await getList(agent, "Newsletter")).uniqueSubscribers,
      async reads(agent) {
        await learn(agent, "brevo");
        return (await read(agent, newsletter)).records[0]?.uniqueSubscribers;
      },
      async query(agent) {
        const { Newsletter } = await learn(agent, "brevo");
        return count(agent, contacts(onList(Newsletter)));
      },
      async code(agent) {
        const { Newsletter } = await learn(agent, "brevo");
        return runCode(agent, `return ${all(contacts(onList(Newsletter)), "id")}.length`);
      },
    },
  },
  {
    name: "Unsubscribes on a list",
    kind: "count",
    request: "How many people on the Newsletter list have unsubscribed?",
    expected: ({ brevo, lists }) =>
      brevo.contacts().filter((each) => each.listIds.includes(lists.newsletter) && each.emailBlacklisted).length,
    solvers: {
      plain: async (agent) => (await getMembers(agent, "Newsletter")).filter((each) => each.emailBlacklisted).length,
      async reads(agent) {
        const { Newsletter } = await learn(agent, "brevo");
        return (await readAll(agent, contacts(onList(Newsletter), blocked), "id")).length;
      },
      async query(agent) {
        const { Newsletter } = await learn(agent, "brevo");
        return count(agent, contacts(onList(Newsletter), blocked));
      },
      async code(agent) {
        const { Newsletter } = await learn(agent, "brevo");
        return runCode(agent, `return ${all(contacts(onList(Newsletter), blocked), "id")}.length`);
      },
    },
  },
  {
    name: "Revenue by country",
    kind: "count",
    request: "What did paid orders bring in by country in the last quarter of 2025?",
    expected: ({ shop }) => byCountry(quarter.of(shop), shop.customers),
    solvers: {
      async plain(agent) {
        await learnTables(agent, "customers", "orders");
        return revenues(await select(agent, `select country, sum(total) revenue ${quarter.sql} group by 1`));
      },
      async reads(agent) {
        await learn(agent, "shop");
        const sold = await readAll(agent, orders(...quarter.where), "customer_id", "total");
        return byCountry(sold, await readAll(agent, customers(), "id", "country"));
      },
      async query(agent) {
        await learn(agent, "shop");
        const rows = await query(agent, {
          from: orders(...quarter.where),
          join: { ...customers(), type: "inner", left: "customer_id", right: "id" },
          groupBy: ["country"],
          aggregate: [{ fn: "sum", field: "total", as: "revenue" }],
        });
        return revenues(rows);
      },
      async code(agent) {
        await learn(agent, "shop");
        return runCode(
          agent,
          `const country = new Map(${all(customers(), "id", "country")}.map(c => [c.id, c.country])), sums = {};`,
          `for (const o of ${all(orders(...quarter.where), "customer_id", "total")}) {`,
          "const c = country.get(o.customer_id); sums[c] = +((sums[c] ?? 0) + +o.total).toFixed(2) }",
          "return sums",
        );
      },
    },
  },
];
