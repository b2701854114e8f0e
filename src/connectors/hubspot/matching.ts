import { foldMatch } from "../../records/values.ts";
import type { HubspotApi, ObjectType } from "./api.ts";
import { batchRead, type CrmObject, OPTED_OUT, type View, viewOf } from "./objects.ts";
import { ID } from "./properties.ts";

/** The other values under which HubSpot finds a record, separated by semicolons. */
export const ALIASES: Record<string, string> = { email: "hs_additional_emails", [ID]: "hs_merged_object_ids" };

/** What must be known of a record before it is written, beside `fields`. */
export function matchingView(api: HubspotApi, type: ObjectType, matchOn: string, fields: string[] = []) {
  const consent = type === "contacts" ? ["email", OPTED_OUT] : [];
  return viewOf(api, type, [...fields, matchOn, ALIASES[matchOn] ?? matchOn, ...consent]);
}

/** HubSpot ignores letter case in a unique value, and gives results in any order. */
export const keyOf = (value: string | null | undefined) => foldMatch(value ?? "").toLowerCase();

/** The live record for each of `matches` that has one. Read by key, since search trails and would make duplicates. */
export async function findMatches(view: View, matchOn: string, matches: string[]): Promise<Map<string, CrmObject>> {
  const byKey = new Map<string, CrmObject>();
  for (const object of await batchRead(view, [...new Set(matches)], matchOn)) {
    const aliases = object.properties[ALIASES[matchOn] ?? ""]?.split(";") ?? [];
    for (const value of [object.properties[matchOn], ...aliases]) byKey.set(keyOf(value), object);
  }
  return new Map(
    matches.flatMap((match) => {
      const object = byKey.get(keyOf(match));
      return object ? [[match, object]] : [];
    }),
  );
}

/** False if `match` is only a secondary address or an absorbed id of this record. */
export function isOwnMatch(object: CrmObject, matchOn: string, match: string): boolean {
  return keyOf(object.properties[matchOn]) === keyOf(match);
}
