import { z } from "zod";
import type { ReviewView } from "../../engine/status/views.ts";
import { readOperation } from "../../operations/reading/read.ts";
import type { Definition } from "../../state/definition.ts";
import { call, type PageContext } from "../page-context.ts";
import { attempt } from "../respond.tsx";
import { type ListNames, namesById } from "../syncs/definition-text.ts";
import { findConnector } from "../words.ts";

/** Each name takes one request, and all are sent at once, so this stays below a rate limit of ten a second. */
const MOST_NAMED = 8;

const list = z.object({ id: z.number(), name: z.string() });

/** A definition holds a list's id, while the approver knows its name. A list that cannot be read is shown by its id. */
export async function listNames(c: PageContext, review: ReviewView): Promise<ListNames> {
  const { plan, destination, definition, replaces, unavailable } = review;
  const connector = findConnector(destination.connector);
  if (!connector?.lists) return {};
  const { stream, options } = connector.lists;
  const idsIn = (revision?: Definition) =>
    Object.keys(options)
      .flatMap((name) => revision?.destination.options?.[name])
      .filter((id) => typeof id === "number");
  const { connection } = destination;
  const areShown = (plan.kind === "draft" || plan.kind === "leaves" || plan.joins !== undefined) && !unavailable;
  // The same id means a different list in another account.
  const ambiguous = replaces?.destination.connection !== connection && idsIn(replaces).length > 0;
  const only = review.listsOnly && (!replaces || replaces.destination.stream === destination.stream);
  const known = { options, only, names: ambiguous ? undefined : namesById(review.lists) };
  if (!areShown || ambiguous) return known;
  const ids = new Set([definition, replaces].flatMap(idsIn));
  const read = (id: number) => attempt(call(c, readOperation(connector), { connection, stream, id }));
  const pages = await Promise.all([...ids].slice(0, MOST_NAMED).map(read));
  const lists = pages.flatMap(({ value }) => list.safeParse(value?.records[0]).data ?? []);
  return { ...known, names: { ...known.names, ...Object.fromEntries(lists.map(({ id, name }) => [id, name])) } };
}
