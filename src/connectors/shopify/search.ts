import type { Condition } from "../../records/where.ts";
import type { Resource } from "./selection.ts";

/**
 * Bounds are inclusive and widened to whole seconds, as Shopify's own timestamps are. Without the quotes Shopify drops
 * the time of day and reads the date in the shop's zone. https://shopify.dev/docs/api/usage/search-syntax
 */
export function updatedTerm(side: ">=" | "<=", time: number): string {
  const seconds = side === ">=" ? Math.floor(time / 1000) : Math.ceil(time / 1000);
  return `updated_at:${side}'${new Date(seconds * 1000).toISOString().replace(".000", "")}'`;
}

/** Terms that match at least what `where` does. */
export function searchTerms({ search }: Resource, where: Condition[]): string[] {
  return where.flatMap(({ field, op, value }) => {
    const text = String(value);
    if (field === "updated_at" && !Number.isNaN(Date.parse(text))) {
      if (op === "gt" || op === "gte") return updatedTerm(">=", Date.parse(text));
      if (op === "lt" || op === "lte") return updatedTerm("<=", Date.parse(text));
    }
    if (!Object.hasOwn(search, field) || op !== (field === "tags" ? "contains" : "eq") || !text.trim()) return [];
    return `${search[field]}:"${text.trim().replace(/["\\]/g, "\\$&")}"`;
  });
}
