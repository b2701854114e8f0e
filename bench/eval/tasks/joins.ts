import type { Contact } from "../../../simulators/brevo/index.ts";
import type { Row } from "../agent.ts";
import { getContacts, getMembers, learnTables, select, selectEmails } from "../plain/steps.ts";
import { type Customer, sum } from "../shop.ts";
import {
  all,
  byEmail,
  contacts,
  count,
  customers,
  is,
  learn,
  onList,
  orders,
  query,
  read,
  readAll,
  readEmails,
  runCode,
  type Side,
} from "../steps.ts";
import type { Task } from "../task.ts";
import { quarter } from "./counts.ts";

const emailsOf = (found: Contact[]) => found.map(({ email }) => email);
const common = (left: unknown[], right: unknown[]) => new Set(left).intersection(new Set(right)).size;
const emailSet = (name: string, side: Side) => `const ${name} = new Set(${all(side, "email")}.map(c => c.email));`;
const best = (found: Customer[]) => found.toSorted((a, b) => b.total_spent - a.total_spent).slice(0, 10);
const standing = (blocked: unknown) => (blocked == null ? "missing" : blocked ? "unsubscribed" : "subscribed");

const spenders = customers(is("total_spent", "gt", 500));
const decliners = customers(is("accepts_marketing", "eq", false));
const mailable = (list: unknown) => contacts(onList(list), is("emailBlacklisted", "eq", false));
const boughtBy = (buyers: Row[]) =>
  orders(
    ...quarter.where,
    is(
      "customer_id",
      "in",
      buyers.map(({ id }) => id),
    ),
  );

export const joins: Task[] = [
  {
    name: "Spenders missing from Brevo",
    kind: "join",
    request: "How many customers who spent over 500 are not in Brevo?",
    expected: ({ shop, brevo }) =>
      shop.customers.filter(({ email, total_spent }) => total_spent > 500 && !brevo.contact(email)).length,
    solvers: {
      async plain(agent) {
        await learnTables(agent, "customers");
        const emails = await selectEmails(agent, "where total_spent > 500");
        return emails.length - common(emails, emailsOf(await getContacts(agent)));
      },
      async reads(agent) {
        await learn(agent, "shop", "brevo");
        const emails = await readEmails(agent, spenders);
        return emails.length - common(emails, await readEmails(agent, contacts()));
      },
      async query(agent) {
        await learn(agent, "shop", "brevo");
        return count(agent, spenders, byEmail("anti", contacts()));
      },
      async code(agent) {
        await learn(agent, "shop", "brevo");
        const answer = `return ${all(spenders, "email")}.filter(c => !known.has(c.email.toLowerCase())).length`;
        return runCode(agent, emailSet("known", contacts()), answer);
      },
    },
  },
  {
    name: "Mailed without consent",
    kind: "join",
    request: "How many customers who declined marketing in the shop still get the Newsletter?",
    expected: ({ shop, brevo, lists }) =>
      shop.customers
        .map(({ email, accepts_marketing }) => (accepts_marketing ? undefined : brevo.contact(email)))
        .filter((contact) => contact?.listIds.includes(lists.newsletter) && !contact.emailBlacklisted).length,
    solvers: {
      async plain(agent) {
        await learnTables(agent, "customers");
        const reached = (await getMembers(agent, "Newsletter")).filter((each) => !each.emailBlacklisted);
        return common(await selectEmails(agent, "where not accepts_marketing"), emailsOf(reached));
      },
      async reads(agent) {
        const { Newsletter } = await learn(agent, "shop", "brevo");
        return common(await readEmails(agent, decliners), await readEmails(agent, mailable(Newsletter)));
      },
      async query(agent) {
        const { Newsletter } = await learn(agent, "shop", "brevo");
        return count(agent, decliners, byEmail("inner", mailable(Newsletter)));
      },
      async code(agent) {
        const { Newsletter } = await learn(agent, "shop", "brevo");
        const answer = `return ${all(decliners, "email")}.filter(c => reached.has(c.email.toLowerCase())).length`;
        return runCode(agent, emailSet("reached", mailable(Newsletter)), answer);
      },
    },
  },
  {
    name: "The ten best customers",
    kind: "join",
    request: "Is each of our ten best customers subscribed, unsubscribed or missing in Brevo?",
    expected: ({ shop, brevo }) =>
      best(shop.customers).map(({ email }) => [email.toLowerCase(), standing(brevo.contact(email)?.emailBlacklisted)]),
    solvers: {
      async plain(agent) {
        await learnTables(agent, "customers");
        const found = [];
        for (const identifier of await selectEmails(agent, "order by total_spent desc limit 10")) {
          found.push([identifier, standing((await agent.call("get_contact", { identifier })).emailBlacklisted)]);
        }
        return found;
      },
      async reads(agent) {
        await learn(agent, "shop", "brevo");
        const found = [];
        for (const { email } of best(await readAll(agent, customers(), "email", "total_spent"))) {
          const { records } = await read(agent, contacts(is("email", "eq", email)), { fields: ["emailBlacklisted"] });
          found.push([email.toLowerCase(), standing(records[0]?.emailBlacklisted)]);
        }
        return found;
      },
      async query(agent) {
        await learn(agent, "shop", "brevo");
        const rows = await query<Customer & Contact>(agent, {
          from: customers(),
          join: byEmail("left", contacts()),
          fields: ["email", "emailBlacklisted"],
          orderBy: [{ field: "total_spent", direction: "desc" }],
          limit: 10,
        });
        return rows.map(({ email, emailBlacklisted }) => [email.toLowerCase(), standing(emailBlacklisted)]);
      },
      async code(agent) {
        await learn(agent, "shop", "brevo");
        const rows = await runCode<[string, unknown][]>(
          agent,
          `const blocked = new Map(${all(contacts(), "email", "emailBlacklisted")}.map(c => [c.email, c.emailBlacklisted]));`,
          `return ${all(customers(), "email", "total_spent")}.sort((a, b) => b.total_spent - a.total_spent)`,
          ".slice(0, 10).map(c => c.email.toLowerCase()).map(email => [email, blocked.get(email)])",
        );
        return rows.map(([email, blocked]) => [email, standing(blocked)]);
      },
    },
  },
  {
    name: "Revenue from a list",
    kind: "join",
    request: "What did paid orders from people on the VIP list bring in during the last quarter of 2025?",
    expected({ shop, brevo, lists }) {
      const vips = shop.customers.filter(({ email }) => brevo.contact(email)?.listIds.includes(lists.vip));
      const ids = new Set(vips.map(({ id }) => id));
      return sum(quarter.of(shop).map(({ customer_id, total }) => (ids.has(customer_id) ? total : 0)));
    },
    solvers: {
      async plain(agent) {
        await learnTables(agent, "customers", "orders");
        const emails = emailsOf(await getMembers(agent, "VIP")).join("','");
        const [row] = await select(agent, `select sum(total) ${quarter.sql} and lower(email) in ('${emails}')`);
        return Number(row?.sum);
      },
      async reads(agent) {
        const { VIP } = await learn(agent, "shop", "brevo");
        const emails = await readEmails(agent, contacts(onList(VIP)));
        const buyers = await readAll(agent, customers(is("email", "in", emails)), "id");
        return sum((await readAll(agent, boughtBy(buyers), "total")).map(({ total }) => Number(total)));
      },
      // A query joins two streams, so three take two queries, with the ids passing through the context.
      async query(agent) {
        const { VIP } = await learn(agent, "shop", "brevo");
        const join = byEmail("inner", contacts(onList(VIP)));
        const buyers = await query(agent, { from: customers(), join, fields: ["id"], limit: 1000 });
        const aggregate = [{ fn: "sum", field: "total", as: "revenue" }];
        return (await query(agent, { from: boughtBy(buyers), aggregate }))[0]?.revenue;
      },
      async code(agent) {
        const { VIP } = await learn(agent, "shop", "brevo");
        return runCode(
          agent,
          emailSet("vips", contacts(onList(VIP))),
          `const ids = new Set(${all(customers(), "id", "email")}.filter(c => vips.has(c.email.toLowerCase())).map(c => c.id));`,
          `return +${all(orders(...quarter.where), "customer_id", "total")}`,
          ".filter(o => ids.has(o.customer_id)).reduce((sum, o) => sum + +o.total, 0).toFixed(2)",
        );
      },
    },
  },
];
