import cronstrue from "cronstrue";
import { settingsOf } from "../../engine/definition/settings.ts";
import type { Definition } from "../../state/definition.ts";
import { OTHER_FIELDS } from "../../state/resolution.ts";
import { listed, number, plural } from "../../wording.ts";
import { spelledOut } from "../words.ts";
import { filterText, meaningOf, quoted } from "./model-text.ts";

export function scheduleText({ schedule, timezone }: Pick<Definition, "schedule" | "timezone">): string {
  const words = schedule ? cronWords(schedule) : "Only when started";
  return timezone || /\d:\d/.test(words) ? `${words} (${timezone ?? "UTC"})` : words;
}

function cronWords(schedule: string): string {
  try {
    return cronstrue.toString(schedule, { use24HourTimeFormat: true });
  } catch {
    // The scheduler knows a few forms that have no wording.
    return schedule;
  }
}

const modes = {
  upsert: "Adds and updates. Never deletes",
  update_only: "Only updates what is already there",
  insert_only: "Only adds what is not there yet",
  mirror: "Adds, updates and deletes",
  append: "Sends each record once. Never updates or deletes",
};

/** What a page knows about the destination's lists. */
export interface ListNames {
  /** The label of each option that holds list ids, as the connector declares it. */
  options?: Record<string, string>;
  /** The names of the lists, by id. */
  names?: Record<number, string>;
  /** The destination keeps nothing but a list's members, so a mirror deletes no record. */
  only?: boolean;
}

/** The names that a definition gave its lists, by id. */
export function namesById(ids: Record<string, string | null> = {}): ListNames["names"] {
  return Object.fromEntries(Object.entries(ids).map(([name, id]) => [id, name]));
}

export function listText(id: unknown, { names = {} }: ListNames): string {
  const name = names[Number(id)];
  if (name === undefined) return `number ${id}`;
  // Lists can share a name.
  return Object.values(names).filter((each) => each === name).length > 1
    ? `${quoted(name)} (number ${id})`
    : quoted(name);
}

/** Options that share a label, as lists by id and by name do, are shown as one. */
function optionFacts(given: Record<string, unknown>, lists: ListNames): Record<string, string> {
  const { options = {} } = lists;
  const facts = new Map<string, string[]>();
  for (const [name, value] of Object.entries(given)) {
    const ofLists = Object.hasOwn(options, name) && options[name];
    const label = ofLists || `Option: ${spelledOut(name)}`;
    const texts = [value]
      .flat()
      .map((each) => (ofLists && typeof each !== "string" ? listText(each, lists) : quoted(each)));
    facts.set(label, [...(facts.get(label) ?? []), ...texts]);
  }
  return Object.fromEntries([...facts].map(([label, texts]) => [label, texts.join(", ") || "None"]));
}

/** Such as: the list “Win-back”. */
export function listsText(definition: Definition | undefined, lists: ListNames): string {
  const given = Object.keys(lists.options ?? {}).flatMap((name) => definition?.destination.options?.[name] ?? []);
  const names = given.map((each) => (typeof each === "string" ? quoted(each) : listText(each, lists)));
  return names.length === 0 ? "the sync's lists" : `the ${names.length === 1 ? "list" : "lists"} ${listed(names)}`;
}

const above = (share: number | undefined) =>
  share !== undefined && `Above ${number(share * 100)}% of the records a day`;

/** Every setting of a definition but its mapping, in words. Two definitions are compared by these. */
export function definitionFacts(definition: Definition, lists: ListNames = {}): Record<string, string> {
  const { source, destination, startFrom = "beginning", guards, scopes = {} } = definition;
  const settings = settingsOf(definition);
  const mirrorsList = settings.mode === "mirror" && lists.only;
  const facts = {
    From: `${source.stream} in ${source.connection}`,
    To: `${destination.stream} in ${destination.connection}`,
    "What it does": mirrorsList
      ? "Puts records on the list and takes them off it. Never deletes"
      : modes[definition.mode ?? "upsert"],
    When: definition.once ? "Once, to the end of the source. Then it retires" : scheduleText(definition),
    Records:
      source.where?.length || !definition.scopes ? filterText(source, source.where) : "Those in the scopes below",
    ...Object.fromEntries(
      Object.entries(scopes).map(([name, { where }]) => [`Scope “${name}”`, filterText(source, where)]),
    ),
    "Changed since": startFrom !== "beginning" && (startFrom === "now" ? "The sync was saved" : startFrom),
    "Matched by": listed([destination.matchOn ?? []].flat()),
    "Source key": listed([source.key ?? []].flat()),
    "Finds changes": source.cursorField && `By ${source.cursorField}`,
    ...optionFacts(destination.options ?? {}, lists),
    "What is missing there": destination.create && "Is created when the sync is turned on",
    "A rejected record": definition.onRejected && (settings.onRejected === "hold" ? "Stops the sync" : "Is set aside"),
    "Deletes wait":
      ((settings.mode === "mirror" && !mirrorsList) ||
        guards?.deleteShare !== undefined ||
        guards?.deleteCount !== undefined) &&
      `Above ${number(settings.deleteShare * 100)}% and ${plural(settings.deleteCount, "record")} a day`,
    "Address changes wait": above(guards?.renameShare),
    "Clearing a field waits": above(guards?.clearShare),
    "Leaving a list waits": above(guards?.leaveShare),
    "New records wait": above(guards?.growthShare),
    "Someone who is no longer selected":
      definition.keepOnLists !== undefined && (settings.keepOnLists ? "Stays on the lists" : "Leaves the lists"),
    "Full pass":
      guards?.fullPassHours !== undefined &&
      (guards.fullPassHours ? `Every ${plural(guards.fullPassHours, "hour")}` : "On every run"),
    "Drift allowed": definition.driftTolerance !== undefined && `${number(settings.driftTolerance * 100)}% of a plan`,
    "Old values":
      definition.undoDays !== undefined &&
      `Are kept for ${plural(definition.undoDays, "day")}, so that a run can be undone`,
    Audit:
      definition.auditHours !== undefined &&
      `The destination is compared with the source every ${plural(definition.auditHours, "hour")}. A repair needs a person`,
    "Plans last": definition.planHours !== undefined && plural(settings.planHours, "hour"),
  };
  return Object.fromEntries(Object.entries(facts).filter((fact): fact is [string, string] => Boolean(fact[1])));
}

const writeRules = {
  always: "always written, even over an opt-out",
  if_empty: "only where there is no value yet",
  on_create: "only for a new record",
};

const rulePhrases: Record<string, (value: unknown) => string> = {
  from: String,
  value: (value) => (value === null ? "No value, which clears one that the sync delivered" : `Always ${quoted(value)}`),
  template: (value) => `The text ${quoted(value)}`,
  as: (value) => `as ${value}`,
  map: (value) =>
    `with ${Object.entries(Object(value))
      .map(([from, to]) => `${quoted(from)} as ${quoted(to)}`)
      .join(", ")}`,
  each: (value) =>
    `for each item (${Object.entries(Object(value))
      .map(([name, rule]) => `${name}: ${ruleText(rule)}`)
      .join("; ")})`,
  write: (value) => writeRules[value as keyof typeof writeRules],
  ifNull: (value) => (value === "clear" ? "cleared if the source has none" : "never cleared"),
  ifInvalid: (value) => (value === "skip" ? "left out if invalid" : "the record is rejected if it is invalid"),
};

/** A part of a rule that has no phrase is shown as written, so that nothing is approved unseen. */
export function ruleText(rule: unknown): string {
  if (typeof rule !== "object" || rule === null) return String(rule);
  const order = Object.keys(rulePhrases);
  return Object.entries(rule)
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([part, value]) => (order.includes(part) ? rulePhrases[part]?.(value) : `${part} ${quoted(value)}`))
    .join(", ");
}

/** A related value that is mapped as it is also says what it means. */
export function mappingFacts({ source, mapping }: Definition): Record<string, string> {
  const explained = (rule: unknown) => {
    const meaning = typeof rule === "string" && meaningOf(source, rule);
    return meaning ? `${rule}: ${meaning}` : ruleText(rule);
  };
  return Object.fromEntries(
    Object.entries(mapping).map(([target, rule]) =>
      target === OTHER_FIELDS ? ["Every other field", "The field of that name"] : [target, explained(rule)],
    ),
  );
}
