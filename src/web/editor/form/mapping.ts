import { jsonSchemaOf } from "../../../connections/description.ts";
import { entry } from "../../../engine/mapping/entry.ts";
import { isObject } from "../../../records/json.ts";
import type { Field } from "../../../records/values.ts";
import { fieldNamed } from "../outlines.ts";
import { type Codec, literal, optionalText, text } from "./codecs.ts";
import { type Input, type Place, patched, type Rows } from "./place.ts";
import { propertiesOf, settingsForm } from "./settings.ts";

const ORIGINS = ["from", "value", "template"];
const rules = propertiesOf(jsonSchemaOf(entry));

type Mapping = Record<string, unknown>;

export type EntryForm = ReturnType<typeof entryParts> & { key: Input<string>; items: MappingForm };
export interface MappingForm extends Rows<EntryForm, Mapping> {}

/** `targets` are the fields that can be written. */
export function mappingForm(place: Place, before: Mapping | undefined, targets: Field[]): MappingForm {
  return place.entries<unknown, Omit<EntryForm, "key">>(before, "", (row, given, target) => {
    const written = isObject(given) ? given : { from: given };
    const parts = entryParts(row, written, fieldNamed(targets, target));
    const items = mappingForm(row.at("each"), isObject(written.each) ? written.each : undefined, []);
    const each = items.value ?? parts.itemField.value;
    const after = patched(parts.value as Mapping, { each: { value: each } });
    if (JSON.stringify(after) === JSON.stringify(written)) return { ...parts, items, value: given };
    const isShort = Object.keys(after).length === 1 && typeof after.from === "string";
    return { ...parts, items, value: isShort ? after.from : after };
  });
}

/** For a part that should be a text. The JSON view may have made it anything. */
const loosely = (codec: Codec<string> | Codec<string | undefined>, multiline = false): Codec<unknown> => ({
  show: (value) => (typeof value === "string" ? value : literal().show(value)),
  read: codec.read,
  multiline,
});

function entryParts(place: Place, written: Mapping, declared: Field | undefined) {
  const was = ORIGINS.find((key) => written[key] !== undefined) ?? "from";
  const origin = place.input("origin", was, text);
  const codec = was === "value" ? literal(declared?.type) : loosely(text, was === "template");
  const content = place.input(was, written[was], codec);
  const settings = settingsForm(place, rules, written, [...ORIGINS, "each", "map"]);
  const map = place.at("map").entries(isObject(written.map) ? written.map : undefined, "", (row, before) => {
    const becomes = row.input("becomes", before, literal(declared?.type));
    return { becomes, value: becomes.value };
  });
  const itemField = place.input("itemField", isObject(written.each) ? undefined : written.each, loosely(optionalText));
  const switches = origin.edited && ORIGINS.includes(origin.value);
  const origins = switches ? { [was]: { value: undefined }, [origin.value]: { value: "" } } : { [was]: content };
  const value: unknown = patched(written, { ...origins, ...settings, map });
  return { origin, content, settings, map, itemField, declared, value };
}
