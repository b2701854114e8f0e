// Controls that come from a schema: the definition's settings, a field's rules and a destination's options.
import type { z } from "zod";
import { isObject } from "../../../records/json.ts";
import { type Codec, flag, percentage, setting } from "./codecs.ts";
import type { Input, Place } from "./place.ts";

export type Property = z.core.JSONSchema.JSONSchema;

export function propertiesOf(jsonSchema: unknown): Record<string, Property> {
  return isObject(jsonSchema) && isObject(jsonSchema.properties) ? (jsonSchema.properties as never) : {};
}

export interface Setting extends Input {
  property: Property;
}

export const isShare = (key: string) => /(Share|Tolerance)$/.test(key);

/** Only a box that is ticked by default has to say that it is not. */
function tick(property: Property): Codec<unknown> {
  if (property.default !== true) return flag as Codec<unknown>;
  return { show: (value) => flag.show(value !== false), read: (typed) => (flag.read(typed) ? undefined : false) };
}

function codecOf(key: string, property: Property): Codec<unknown> {
  if (property.type === "boolean") return tick(property);
  return isShare(key) ? percentage : setting(property.type === "string" ? "string" : undefined);
}

/** A control for each property of the schema but those in `except`. */
export function settingsForm(
  place: Place,
  properties: Record<string, Property>,
  before: Record<string, unknown> | undefined,
  except: string[] = [],
): Record<string, Setting> {
  return Object.fromEntries(
    Object.entries(properties)
      .filter(([key]) => !except.includes(key))
      .map(([key, property]) => [key, { ...place.input(key, before?.[key], codecOf(key, property)), property }]),
  );
}
