import { HOLDING_LIST } from "../connectors/brevo/lists.ts";
import type { OpenConnection } from "./open.ts";

const LISTS_NAMED = 30;
const NAME_CHARACTERS = 60;

/** People name a Brevo list, while filters and syncs take its id. Giving both saves an agent a call in most tasks. */
export async function namedLists(opened: OpenConnection): Promise<Record<string, string> | undefined> {
  if (opened.connector.id !== "brevo") return undefined;
  const { lists, more } = await firstLists(opened, LISTS_NAMED);
  return {
    ...Object.fromEntries(lists.map(({ id, name }) => [id, String(name).slice(0, NAME_CHARACTERS).toWellFormed()])),
    ...(more && { more: 'Read the stream "lists".' }),
  };
}

/** The first of a Brevo account's lists, without the one that imports pass through. */
export async function firstLists(opened: OpenConnection, limit: number) {
  const page = await (await opened.stream("lists")).read?.({ where: [], limit });
  return { lists: (page?.records ?? []).filter(({ name }) => name !== HOLDING_LIST), more: Boolean(page?.nextPage) };
}
