import { HOLDING_LIST } from "../connectors/brevo/lists.ts";
import type { Link } from "../connectors/open.ts";

const LISTS_NAMED = 30;
const NAME_CHARACTERS = 60;

/** People name a Brevo list, while filters and syncs take its id. Giving both saves an agent a call in most tasks. */
export async function namedLists(link: Link): Promise<Record<string, string> | undefined> {
  if (link.connector.id !== "brevo") return undefined;
  const page = await (await link.stream("lists")).read?.({ where: [], limit: LISTS_NAMED });
  const lists = (page?.records ?? []).filter(({ name }) => name !== HOLDING_LIST);
  return {
    ...Object.fromEntries(lists.map(({ id, name }) => [id, String(name).slice(0, NAME_CHARACTERS).toWellFormed()])),
    ...(page?.nextPage && { more: 'Read the stream "lists".' }),
  };
}
