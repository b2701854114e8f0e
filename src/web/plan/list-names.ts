import { z } from "zod";
import { brevo } from "../../connectors/brevo/index.ts";
import type { ReviewView } from "../../engine/status/views.ts";
import { readOperation } from "../../operations/reading/read.ts";
import { call, type PageContext } from "../page-context.ts";
import { attempt } from "../respond.tsx";
import { type ListNames, listsOf } from "../syncs/definition-text.ts";

/** Each takes a request, and Brevo allows ten a second. */
const MOST_NAMED = 8;

const list = z.object({ id: z.number(), name: z.string() });

/** A definition holds a Brevo list's id, while the approver knows its name. One that cannot be read keeps its id. */
export async function listNames(c: PageContext, review: ReviewView): Promise<ListNames> {
  const { plan, destination, definition, replaces, unavailable } = review;
  const deciding = plan.kind === "draft" && plan.status === "pending" && !unavailable;
  if (!deciding || destination.connector !== brevo.id) return {};
  const { connection } = destination;
  // Ids mean other lists in another account.
  if (replaces && replaces.destination.connection !== connection && listsOf(replaces).length > 0) return {};
  const ids = [definition, replaces].flatMap((each) => (each ? listsOf(each) : []));
  const read = (id: number) => attempt(call(c, readOperation(brevo), { connection, stream: "lists", id }));
  const pages = await Promise.all([...new Set(ids)].slice(0, MOST_NAMED).map(read));
  const lists = pages.flatMap(({ value }) => list.safeParse(value?.records[0]).data ?? []);
  return Object.fromEntries(lists.map(({ id, name }) => [id, name]));
}
