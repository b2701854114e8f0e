// Syncs with Stripe and HubSpot, which are connected for their task alone. The plain server has neither.
import { createHubspotSimulator } from "../../../simulators/hubspot/index.ts";
import { createStripeSimulator } from "../../../simulators/stripe/index.ts";
import type { Agent } from "../agent.ts";
import { learn } from "../steps.ts";
import type { Task } from "../task.ts";
import type { World } from "../world.ts";
import { finish } from "./syncs.ts";

const RECORDS = 300;
const FIRMS = 40;

const peopleOf = ({ shop }: World) => shop.customers.slice(0, RECORDS);
const domainOf = (id: number) => `firm${id % FIRMS}.example`;

async function plan(agent: Agent, definition: object) {
  const input = { ...definition, plan: true };
  return (await agent.call<{ plan: { planId: string; approvalUrl: string } }>("syncs_save", input)).plan;
}

export const stripeIntoTable: Task = {
  name: "Stripe into a new table",
  kind: "sync",
  request: "Keep Stripe's customers in a new table of the shop's database, stripe_customers, hourly.",
  async prepare(world) {
    const stripe = createStripeSimulator();
    for (const { id, email, first_name: name } of peopleOf(world))
      stripe.add("customers", { id: `cus_${id}`, email, name, delinquent: id % 7 === 0 });
    await world.connect("stripe", stripe);
  },
  expected: (world) =>
    new Map(peopleOf(world).map(({ id, email, first_name }) => [`cus_${id}`, [email, first_name, id % 7 === 0]])),
  async outcome({ sql }) {
    const [table] = await sql`select to_regclass('stripe_customers') as name`;
    const rows = table?.name ? await sql`select * from stripe_customers` : [];
    return new Map(rows.map(({ id, email, name, delinquent }) => [id, [email, name, delinquent]]));
  },
  solvers: {
    async reads(agent, approve) {
      await learn(agent, "stripe", "shop");
      const { planId, approvalUrl } = await plan(agent, {
        name: "stripe-customers",
        source: { connection: "stripe", stream: "customers" },
        destination: { connection: "shop", stream: "stripe_customers", create: true },
        mapping: { "*": "*" },
        schedule: "0 * * * *",
      });
      await approve(approvalUrl);
      await finish(agent, "syncs_apply", { planId });
    },
  },
};

export function contactsWithCompanies(): Task {
  let hubspot = createHubspotSimulator();
  return {
    name: "Contacts tied to their companies",
    kind: "sync",
    request: "Keep the shop's firms and their buyers in HubSpot, each buyer tied to their firm, nightly.",
    async prepare(world) {
      const { sql } = world;
      hubspot = createHubspotSimulator();
      for (let id = 0; id < FIRMS; id += 4) hubspot.add("companies", { domain: `www.${domainOf(id)}` });
      hubspot.settings.indexLagMs = 60_000;
      await world.connect("hubspot", hubspot);
      const firms = Array.from({ length: FIRMS }, (_, id) => ({
        id,
        name: `Firm ${id}`,
        website: `https://${domainOf(id)}`,
      }));
      const buyers = peopleOf(world).map(({ id, email, first_name }) => ({
        id,
        email,
        first_name,
        firm_website: `https://${domainOf(id)}`,
      }));
      await sql`create table firms (id integer primary key, name text, website text unique)`;
      await sql`create table buyers (id integer primary key, email text, first_name text, firm_website text references firms (website))`;
      await sql`insert into firms ${sql(firms)}`;
      await sql`insert into buyers ${sql(buyers)}`;
    },
    expected: (world) => [
      FIRMS,
      new Map(peopleOf(world).map(({ id, email }) => [email.toLowerCase(), [`Firm ${id % FIRMS}`]])),
    ],
    outcome: () => [
      hubspot.records.companies.size,
      new Map(
        [...hubspot.records.contacts.values()].map(({ id, properties }) => [
          properties.email,
          hubspot.associated(id, "companies").map((company) => company.properties?.name),
        ]),
      ),
    ],
    solvers: {
      async reads(agent, approve) {
        await learn(agent, "shop", "hubspot");
        const sync = (from: string, to: string, mapping: object, schedule: string) =>
          plan(agent, {
            name: from,
            source: { connection: "shop", stream: from },
            destination: { connection: "hubspot", stream: to },
            mapping,
            schedule,
          });
        const buyer = { email: "email", firstname: "first_name", "companies.domain": "firm_website" };
        const plans = [
          await sync("firms", "companies", { domain: "website", name: "name" }, "0 3 * * *"),
          await sync("buyers", "contacts", buyer, "30 3 * * *"),
        ];
        for (const { planId, approvalUrl } of plans) {
          await approve(approvalUrl);
          await finish(agent, "syncs_apply", { planId });
        }
      },
    },
  };
}
