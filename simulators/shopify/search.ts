import { type Customer, indexedTime, type Kind, type Order, type Shop, type Stored } from "./shop.ts";

const DAY = 86_400_000;
/** The shop keeps its books eight hours west of UTC. */
const ZONE_OFFSET = 8 * 3_600_000;
const TERM = /(\w+):([<>]=?)?(?:'([^']*)'|"((?:[^"\\]|\\.)*)"|(\S*))/g;

type Test = (record: Stored) => boolean;

/** `>` acts as `>=`, as it has been seen to. */
function within(side: string, [first, last]: [number, number], found: (record: Stored) => number | undefined): Test {
  return (record) => {
    const value = found(record);
    return value !== undefined && (side.startsWith("<") || value >= first) && (side.startsWith(">") || value <= last);
  };
}

/** The filter that a search string stands for. Fields that the shop does not know are ignored, and listed. */
export function parseSearch(shop: Shop, kind: Kind, search: string): { matches: Test; ignored: string[] } {
  const tests: Test[] = [];
  const ignored: string[] = [];
  for (const [, field = "", side = "", single, double, bare] of search.matchAll(TERM)) {
    const text = single ?? double?.replace(/\\(.)/g, "$1") ?? bare ?? "";
    const same = (value: unknown) => String(value).toLowerCase() === text.toLowerCase();
    if (text === "") throw new Error("Internal error. Looks like something went wrong on our end.");
    if (shop.settings.ignoredFilters.includes(field)) ignored.push(field);
    else if (field === "updated_at") {
      // Unquoted, the time is dropped and the date is the shop's. Customers match a whole day either way.
      const day = Date.parse(text.slice(0, 10)) + (bare === undefined ? 0 : ZONE_OFFSET);
      const exact = bare === undefined && kind !== "customers";
      const span: [number, number] = exact ? [Date.parse(text), Date.parse(text)] : [day, day + DAY - 1];
      tests.push(within(side, span, (record) => indexedTime(record, shop.now())));
    } else if (field === "id") tests.push(within(side, [Number(text), Number(text)], ({ id }) => id));
    else if (field === "tag") tests.push(({ tags }) => tags.some(same));
    else if (field === "email") tests.push((record) => same((record as Customer).email));
    else if (field === "customer_id") tests.push((record) => same((record as Order).customerId));
    else if (field === "name") tests.push(({ id }) => same(`#${id}`));
    else if (field === "handle") tests.push(({ id }) => same(`item-${id}`));
    else ignored.push(field);
  }
  return { matches: (record) => tests.every((test) => test(record)), ignored };
}
