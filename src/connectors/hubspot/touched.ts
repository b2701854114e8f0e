import type { DataRecord } from "../../records/values.ts";
import type { TouchedRecord } from "../contract/action.ts";
import type { HubspotApi, ObjectType } from "./api.ts";
import { uniqueNames } from "./destination.ts";
import { ALIASES, findMatches, isOwnMatch, matchingView } from "./matching.ts";
import { recordOf } from "./objects.ts";
import { ID, loadProperties } from "./properties.ts";

/** One record that is written or deleted, under each value by which a sync can reach it. */
export async function touchedObject(
  api: HubspotApi,
  stream: ObjectType,
  { matchOn, match }: { matchOn: string; match: string },
  properties: DataRecord | null,
): Promise<TouchedRecord[]> {
  const fields = uniqueNames(await loadProperties(api, stream));
  const aliased = fields.filter((name) => ALIASES[name]);
  const wanted = [...fields, ...aliased.map((name) => ALIASES[name] as string), ...Object.keys(properties ?? {})];
  const view = await matchingView(api, stream, matchOn, wanted);
  const object = (await findMatches(view, matchOn, [match])).get(match);
  if (!object) return matchOn === ID ? [] : [{ stream, identity: { fields }, before: {}, after: properties }];
  // An id that was merged away does not delete the surviving record.
  if (!properties && !isOwnMatch(object, matchOn, match)) return [];
  const before = recordOf(view, object);
  const without = (name: string, values: DataRecord | null) =>
    values && Object.fromEntries(Object.entries(values).filter(([each]) => each !== name));
  const after = without(matchOn, properties);
  const aliases = aliased.flatMap((name) =>
    (object.properties[ALIASES[name] as string]?.split(";") ?? []).map((alias) => ({
      stream,
      identity: { fields: [name] },
      before: { ...before, [name]: alias },
      after: without(name, after),
    })),
  );
  return [{ stream, identity: { fields }, before, after }, ...aliases];
}
