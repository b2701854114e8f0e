import { isMissing, MAX_PAGE, type Query, type StripeApi } from "./api.ts";
import type { StripeObject } from "./resource.ts";

/** The last object read. Its time lets paging go on if the object itself is deleted, or has aged out. */
export interface Place {
  created: number;
  id: string;
}

export interface Page<T> {
  data: T[];
  more: boolean;
}

/** The page after `place` in Stripe's own order, newest first. */
export async function older<T>(api: StripeApi, path: string, query: Query, place?: Place): Promise<Page<T>> {
  try {
    return await api.list<T>(path, { ...query, starting_after: place?.id });
  } catch (error) {
    if (!place || !isMissing(error)) throw error;
    return api.list<T>(path, { ...query, "created[lte]": place.created });
  }
}

/** The page after `place`, oldest first, so that if two objects match one contact the newer is written last. */
export async function newer(api: StripeApi, path: string, query: Query, place?: Place): Promise<Page<StripeObject>> {
  if (!place) return oldest(api, path, query);
  try {
    const { data, more } = await api.list<StripeObject>(path, { ...query, ending_before: place.id });
    return { data: data.reverse(), more };
  } catch (error) {
    if (!isMissing(error)) throw error;
    return oldest(api, path, { ...query, "created[gte]": place.created });
  }
}

/** Stripe cannot start at the old end, so the span of time is halved until what lies before it fits one page. */
async function oldest(api: StripeApi, path: string, query: Query): Promise<Page<StripeObject>> {
  const upTo = (time?: number, starting_after?: string) =>
    api.list<StripeObject>(path, { ...query, limit: MAX_PAGE, "created[lte]": time, starting_after });
  let page = await upTo();
  const whole = !page.more;
  let emptyUpTo = Number(query["created[gte]"] ?? 0) - 1;
  for (let last = page.data.at(-1); page.more && last; last = page.data.at(-1)) {
    // Once the span is a single second, only paging gets further.
    const middle = Math.floor((emptyUpTo + last.created) / 2);
    const found = middle > emptyUpTo ? await upTo(middle) : await upTo(undefined, last.id);
    if (found.data.length > 0) page = found;
    else if (middle > emptyUpTo) emptyUpTo = middle;
    else break;
  }
  const data = page.data.reverse().slice(0, Number(query.limit));
  return { data, more: !whole || data.length < page.data.length };
}
