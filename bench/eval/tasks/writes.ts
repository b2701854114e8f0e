import { chunks } from "../../../src/connectors/shared/chunks.ts";
import type { Agent } from "../agent.ts";
import { getList, learnTables, selectEmails } from "../plain/steps.ts";
import { all, customers, is, learn, orders, query, readAll, runCode } from "../steps.ts";
import type { Solver, Task } from "../task.ts";
import type { World } from "../world.ts";
import { regular } from "./look-ups.ts";

const JULY = "2025-07-01T00:00:00Z";
const spenders = customers(is("total_spent", "gt", 500));
const recent = orders(is("placed_at", "gte", JULY));

async function change(agent: Agent, approve: Parameters<Solver>[1], action: string, input: object, reason: string) {
  const request = { connection: "brevo", action, input, reason };
  const { proposalId, approvalUrl } = await agent.call<Record<string, string>>("brevo_propose", request);
  await approve(approvalUrl as string);
  await agent.call("brevo_apply", { connection: "brevo", proposalId });
}

const winBack =
  (findEmails: (agent: Agent) => Promise<unknown[]>): Solver =>
  async (agent, approve) => {
    await learn(agent, "shop", "brevo");
    const input = { list: "Win-back", emails: await findEmails(agent) };
    await change(agent, approve, "add_to_list", input, "They spent over 500 and have not ordered since July.");
  };

const blockedIn = ({ brevo }: World) =>
  new Set(brevo.contacts().flatMap((each) => (each.emailBlacklisted ? each.email : [])));

export function writes(world: World): Task[] {
  const email = regular(world).email.toLowerCase();
  return [
    {
      name: "Unsubscribe one person",
      kind: "write",
      request: `${email} asked to be unsubscribed. Please do that.`,
      expected: (world) => blockedIn(world).add(email),
      outcome: blockedIn,
      solvers: {
        plain: (agent) => agent.call("update_contact", { identifier: email, emailBlacklisted: true }),
        async reads(agent, approve) {
          await learn(agent, "brevo");
          await change(agent, approve, "unsubscribe", { email }, "They asked for it.");
        },
      },
    },
    {
      name: "Fill a list",
      kind: "write",
      request: "Put the contacts who spent over 500 and have not ordered since 1 July 2025 on the Win-back list.",
      expected({ shop, brevo }) {
        const since = shop.orders.filter(({ placed_at }) => Date.parse(placed_at) >= Date.parse(JULY));
        const active = new Set(since.map(({ customer_id }) => customer_id));
        const lapsed = shop.customers.filter(({ id, total_spent }) => total_spent > 500 && !active.has(id));
        return new Set(lapsed.flatMap(({ email }) => brevo.contact(email)?.email ?? []));
      },
      outcome: ({ brevo, lists }) =>
        new Set(brevo.contacts().flatMap(({ email, listIds }) => (listIds.includes(lists.winBack) ? email : []))),
      solvers: {
        async plain(agent) {
          await learnTables(agent, "customers", "orders");
          const lapsed = `where total_spent > 500 and not exists (select from orders where customer_id = c.id and placed_at >= '${JULY}')`;
          const found = await selectEmails(agent, lapsed);
          const { id: listId } = await getList(agent, "Win-back");
          for (const emails of chunks(found, 150)) await agent.call("add_to_list", { listId, emails });
        },
        reads: winBack(async (agent) => {
          const active = new Set((await readAll(agent, recent, "customer_id")).map(({ customer_id }) => customer_id));
          const found = await readAll(agent, spenders, "id", "email");
          return found.filter(({ id }) => !active.has(id)).map(({ email }) => email);
        }),
        query: winBack(async (agent) => {
          const join = { ...recent, type: "anti", left: "id", right: "customer_id" };
          return (await query(agent, { from: spenders, join, fields: ["email"], limit: 1000 })).map(
            ({ email }) => email,
          );
        }),
        code: winBack((agent) =>
          runCode(
            agent,
            `const active = new Set(${all(recent, "customer_id")}.map(o => o.customer_id));`,
            `return ${all(spenders, "id", "email")}.filter(c => !active.has(c.id)).map(c => c.email)`,
          ),
        ),
      },
    },
  ];
}
