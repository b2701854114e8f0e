import type { OpenConnection } from "./open.ts";

const LISTS_NAMED = 30;
const LISTS_A_PAGE = 1000;
const MOST_PAGES = 200;
const NAME_CHARACTERS = 60;

/** People name a list, while filters and syncs take its id. Giving both saves an agent a call in most tasks. */
export async function namedLists(connection: OpenConnection): Promise<Record<string, string> | undefined> {
  const stream = connection.connector.lists?.stream;
  if (!stream) return undefined;
  const { lists, more } = await pageOfLists(connection, LISTS_NAMED);
  return {
    ...Object.fromEntries(lists.map(({ id, name }) => [id, String(name).slice(0, NAME_CHARACTERS).toWellFormed()])),
    ...(more && { more: `Read the stream "${stream}".` }),
  };
}

/** One page of an account's lists, by default the first, without those that the connector hides. */
export async function pageOfLists(connection: OpenConnection, limit: number, from?: string) {
  const { stream, hidden = [] } = connection.connector.lists ?? {};
  const page = stream ? await (await connection.stream(stream)).read?.({ where: [], limit, page: from }) : undefined;
  const lists = (page?.records ?? []).filter(({ name }) => !hidden.includes(String(name)));
  return { lists, more: Boolean(page?.nextPage), nextPage: page?.nextPage };
}

export async function everyList(connection: OpenConnection) {
  const all: { id: number; name: string }[] = [];
  let from: string | undefined;
  for (let pages = 0; pages === 0 || (from && pages < MOST_PAGES); pages++) {
    const { lists, nextPage } = await pageOfLists(connection, LISTS_A_PAGE, from);
    all.push(...lists.map(({ id, name }) => ({ id: Number(id), name: String(name) })));
    from = nextPage;
  }
  return { all, more: from !== undefined };
}

/** Undefined if the account has no such list. */
export async function listName(connection: OpenConnection, id: string): Promise<string | undefined> {
  const stream = connection.connector.lists?.stream;
  const page = stream ? await (await connection.stream(stream)).read?.({ id, where: [], limit: 1 }) : undefined;
  return page?.records[0]?.name?.toString();
}
