// Steps that the plain server's solvers share.
import type { Contact } from "../../../simulators/brevo/index.ts";
import type { Agent, Row } from "../agent.ts";

export async function learnTables(agent: Agent, ...tables: string[]): Promise<void> {
  await agent.call("list_tables");
  for (const table of tables) await agent.call("describe_table", { table });
}

export const select = <Found = Row>(agent: Agent, sql: string) => agent.call<Found[]>("execute_sql", { sql });

export async function selectEmails(agent: Agent, rest: string): Promise<string[]> {
  const rows = await select<{ email: string }>(agent, `select lower(email) email from customers c ${rest}`);
  return rows.map(({ email }) => email);
}

export interface List {
  id: number;
  name: string;
  uniqueSubscribers: number;
}

export const getLists = async (agent: Agent) => (await agent.call<{ lists: List[] }>("get_lists", { limit: 50 })).lists;

export const getList = async (agent: Agent, name: string) =>
  (await getLists(agent)).find((list) => list.name === name) as List;

/** In Brevo's largest pages. */
export async function getContacts(agent: Agent, filter: object = {}): Promise<Contact[]> {
  const all: Contact[] = [];
  for (;;) {
    const input = { ...filter, limit: 1000, offset: all.length };
    const { contacts, count } = await agent.call<{ contacts: Contact[]; count: number }>("get_contacts", input);
    all.push(...contacts);
    if (all.length >= count) return all;
  }
}

export const getMembers = async (agent: Agent, list: string) =>
  getContacts(agent, { listIds: [(await getList(agent, list)).id] });
