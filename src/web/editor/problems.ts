// What stands between a definition and its plan, in a person's words and with the section that holds it.
import { isObject } from "../../records/json.ts";
import type { Fault } from "../design/fault.tsx";
import { capitalised } from "../words.ts";
import { CREATE_LABEL, KEY_LABEL, MATCH_LABEL, ruleLabels, type Section, settingLabels } from "./labels.ts";
import { isChoice, relationsOf, type Working, type WorkingFilter } from "./working.ts";

export interface Problem extends Fault {
  section?: Section;
}

const hasBlank = (names: unknown) => [names].flat().includes("");

const hasBlankCondition = (filters: WorkingFilter[] = []) =>
  filters.flatMap((each) => (isChoice(each) ? each.any : [each])).some(({ field }) => field === "");

function mappingGaps(mapping: Record<string, unknown>): string[] {
  return Object.entries(mapping).flatMap(([target, given]) => {
    const entry = isObject(given) ? given : { from: given };
    if (target === "") return "Choose the destination field of the new row, or remove the row.";
    if (entry.from === "") return `Choose what ${target} is filled from, or remove its row.`;
    return isObject(entry.each) ? mappingGaps(entry.each) : [];
  });
}

/** The first thing that is yet to be chosen. */
export function firstGap({ source, destination, mapping }: Working): Problem | undefined {
  const related = relationsOf(source).flatMap(([name, { stream, on = {}, where, aggregate, orderBy }]) => [
    !stream && "Choose the related records, or remove them.",
    hasBlank(Object.entries(on).flat()) && `Choose the two fields that link ${name} to a record.`,
    hasBlankCondition(where) && `Choose a field for each condition on ${name}, or remove the condition.`,
    aggregate?.some(({ as }) => !as) && `Choose a field for each total of ${name}, or remove the total.`,
    orderBy?.some(({ field }) => !field) && `Choose the field that orders ${name}, or remove it.`,
  ]);
  const gaps: Partial<Record<Section, (string | false | undefined)[]>> = {
    source: [
      !source.connection && "Choose the connection that has the records.",
      !source.stream && "Choose the records to read.",
      hasBlank(source.key) && "Choose each field that identifies a record, or remove it.",
    ],
    related,
    filter: [hasBlankCondition(source.where) && "Choose a field for each condition, or remove the condition."],
    destination: [
      !destination.connection && "Choose the connection that gets the records.",
      !destination.stream && "Choose what to write there.",
      Object.values(destination.options ?? {}).some(hasBlank) && "Choose a list.",
    ],
    mapping: [
      Object.keys(mapping).length === 0 && "Add a field to send.",
      ...mappingGaps(mapping),
      hasBlank(destination.matchOn) && "Choose each field that records are matched by, or remove it.",
    ],
  };
  return Object.entries(gaps).flatMap(([section, messages]) =>
    messages.flatMap((message) => (message ? { section: section as Section, message } : [])),
  )[0];
}

/** For the start of a path in an error: its section, and what a person calls the place. */
const places: [RegExp, Section, string][] = [
  [/^source\.with\.(?:.*\.with\.)?([^.]+).*/s, "related", "Related data “$1”"],
  [/^source\.with/, "related", "Related data"],
  [/^(source\.)?where.*/s, "filter", "Filter"],
  [/^source\.key.*/s, "source", `“${KEY_LABEL}”`],
  [/^source.*/s, "source", "Source"],
  [/^destination\.matchOn.*/s, "mapping", `“${MATCH_LABEL}”`],
  [/^destination.*/s, "destination", "Destination"],
  [/^mapping\.\*$/, "mapping", "Every other field"],
  [/^mapping\.(.+?)(\.(from|value|template|each|map|as|split|country\w*)\b.*)?$/s, "mapping", "The field $1"],
  [/^mapping$/, "mapping", "Fields"],
  [/^mode$/, "mode", "What it does"],
  [/^(schedule|timezone|once)$/, "schedule", "Schedule"],
  [/^name$/, "naming", "Name"],
  [/^description$/, "naming", "Description"],
];

const modeWords = { mirror: "“Mirror”", update_only: "“Only update”" };

/** Advice that names a key of the JSON, said of the control that stands for it. */
const rewordings: [RegExp, string][] = [
  [/add "create": true to the destination/, `tick “${CREATE_LABEL}” under Destination`],
  [/give either list or listId/, "choose a list"],
  [/Set source\.cursorField, or use "beginning"/, "Choose under Source how changes are found, or leave this empty"],
  [/(,)? or name another unique field in matchOn/, "$1 or match by another field"],
  [/Use upsert\./, "Choose “Add and update”."],
  [/Use "append"\./, "Choose “Send each once”."],
  ...Object.entries(modeWords).map(([mode, words]): [RegExp, string] => [new RegExp(`(?<=: )${mode}\\b`), words]),
  [/Remove write( and ifInvalid from it)?\./, "Set its rules back to the defaults."],
  [/Remove ifNull, or write\./, "Set one of these two rules back to its default."],
  [/Set "country" in its mapping entry.*/, "Give the country in that field's rules."],
  [/(s)et "(format|decimal)" in its mapping entry.*/i, "$1ay in that field's rules how it is written."],
  [/(t)ranslate it with "map"/i, "$1ranslate it in that field's rules"],
  [/Too big: expected string to have <=(\d+) characters/, "it can have $1 characters at most"],
  [/Too big: expected \w+ to be <=([\d.]+)/, "it can be $1 at most"],
  [/Too small: expected \w+ to be >=([\d.]+)/, "it must be at least $1"],
  [/Too small: expected \w+ to be >([\d.]+)/, "it must be more than $1"],
  [/Too big: expected array to have <=(\d+) items/, "there can be $1 at most"],
  [/Invalid input: expected number.*/, "it must be a number"],
  [/Invalid input: expected int.*/, "it must be a whole number"],
  [/(?<=\(%\): it can be )1(?= at most)/, "100"],
  [/Correct the input and send it again\./, ""],
];

export const reworded = (sentence: string) =>
  rewordings.reduce((text, [pattern, words]) => text.replace(pattern, words), sentence);

function placeOf(path: string): [Section, string] | undefined {
  const key = path.replace(/^guards\./, "");
  if (Object.hasOwn(settingLabels, key)) return ["settings", settingLabels[key]?.label ?? key];
  const [pattern, section, words] = places.find(([each]) => each.test(path)) ?? [];
  if (!pattern || !section || !words) return undefined;
  const rule = section === "mapping" && Object.entries(ruleLabels).find(([name]) => path.endsWith(`.${name}`))?.[1];
  return [section, path.replace(pattern, words) + (rule ? `, “${rule.label}”` : "")];
}

/** An error names its place by a path, and may advise on JSON. Of several causes, the first is told. */
export function problemOf({ message, next = "" }: Fault): Problem {
  const [, path = "", cause = ""] = /^(\w+(?:\.[^:]+)?): (.*?)(?:; \w+(?:\.[^:]+)?: .*)?$/s.exec(message) ?? [];
  const [section, place] = placeOf(path) ?? [];
  if (!section) return { message, next };
  const advice = reworded(next)
    .split(/(?<=[.?]) /)
    .filter((sentence) => !/[{}]|\bsource\.with\b|"with"/.test(sentence));
  const told = capitalised(reworded(`${place}: ${cause}`));
  return { section, message: /[.?]$/.test(told) ? told : `${told}.`, next: advice.join(" ").trim() };
}
