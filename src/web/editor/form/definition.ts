import { jsonSchemaOf } from "../../../connections/description.ts";
import { definition } from "../../../state/definition.ts";
import { OTHER_FIELDS } from "../../../state/resolution.ts";
import type { Outlines } from "../outlines.ts";
import type { Working } from "../working.ts";
import { flag, optionalText, text } from "./codecs.ts";
import { destinationForm } from "./destination.ts";
import { mappingForm } from "./mapping.ts";
import { Place, patched, patchedOrNone, Submission } from "./place.ts";
import { scheduleForm } from "./schedule.ts";
import { propertiesOf, settingsForm } from "./settings.ts";
import { sourceForm } from "./source.ts";

const properties = propertiesOf(jsonSchemaOf(definition));

/** These have a section of their own, or no control. Every other property of the schema is among the settings. */
const ELSEWHERE = "name description source destination mode mapping once schedule timezone scopes guards".split(" ");

/** The controls for a definition, and in `value` the definition as `submission` has edited it. */
export function definitionForm(before: Working, outlines: Outlines, submission = new Submission()) {
  const place = new Place(submission);
  const parts = {
    name: place.input("name", before.name, { ...text, read: (typed) => typed.trim() }),
    description: place.input("description", before.description, optionalText),
    source: sourceForm(place.at("source"), before.source, outlines),
    destination: destinationForm(place.at("destination"), before.destination, outlines),
    mode: place.input("mode", before.mode, { ...optionalText, show: (mode) => mode ?? "upsert" }),
  };
  const mapping = mappingForm(place.at("mapping"), before.mapping, outlines.written(before)?.fields ?? []);
  const otherFields = place.input("otherFields", Object.hasOwn(before.mapping, OTHER_FIELDS), flag);
  const schedule = scheduleForm(place.at("schedule"), before);
  const settings = settingsForm(place, properties, before, ELSEWHERE);
  const guards = settingsForm(place.at("guards"), propertiesOf(properties.guards), before.guards);
  const star = otherFields.edited ? { [OTHER_FIELDS]: { value: otherFields.value && OTHER_FIELDS } } : undefined;
  const value = patched(before, {
    ...parts,
    mapping: { value: patched(mapping.value ?? {}, star ?? {}) },
    ...schedule.parts,
    ...settings,
    guards: { value: patchedOrNone(before.guards, guards) },
  });
  return { ...parts, mapping, otherFields, schedule, settings, guards, value };
}
export type DefinitionForm = ReturnType<typeof definitionForm>;
