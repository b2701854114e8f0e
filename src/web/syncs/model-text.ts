// Puts a source's filters and relations into sentences.
import { type Aggregate, type Model, type Ordering, type Relation, relatedStreams } from "../../records/model.ts";
import { type RelativeTime, readRelativeTime } from "../../records/relative-time.ts";
import { totalledField } from "../../records/totals.ts";
import { type Condition, conditionsIn, type Filter } from "../../records/where.ts";
import type { Definition } from "../../state/definition.ts";
import { listed, plural } from "../../wording.ts";

type Holder = Pick<Model, "connection" | "with">;

export const comparisons: Record<Condition["op"], string> = {
  eq: "is",
  ne: "is not",
  lt: "is less than",
  lte: "is at most",
  gt: "is more than",
  gte: "is at least",
  in: "is one of",
  contains: "contains",
  is_null: "is empty",
};

type Phrases = Partial<Record<Condition["op"], string>>;
const sinceThen: Phrases = { lt: "is more than", lte: "is at least", gt: "is less than", gte: "is at most" };
const againstNow: Phrases = {
  lt: "is in the past",
  lte: "is not in the future",
  gt: "is in the future",
  gte: "is not in the past",
};
export const againstDay: Phrases = {
  lt: "is before",
  lte: "is no later than",
  gt: "is after",
  gte: "is no earlier than",
};
const units = { h: "hour", d: "day", w: "week", mo: "month" };

export const quoted = (value: unknown): string => (typeof value === "string" ? `“${value}”` : JSON.stringify(value));

/** A page does not open the source, so a field's name has to tell whether it holds times. */
const holdsTimes = (field: string) => /(_at|At|_on)$|date|time|^(created|updated)$/.test(field.replace(/^.*\./, ""));

export function timeText({ from, count, unit }: RelativeTime): string {
  const span = plural(Math.abs(count), units[unit]);
  if (count === 0) return from;
  if (from === "now") return count < 0 ? `${span} ago` : `${span} from now`;
  return `${span} ${count < 0 ? "before" : "after"} ${unit === "h" ? "the start of today" : "today"}`;
}

function testText({ op, value }: Condition): string {
  if (op === "is_null") return value === false ? "is not empty" : comparisons.is_null;
  const time = readRelativeTime(value);
  if (time && againstNow[op]) {
    if (time.from === "today") return `${againstDay[op]} ${timeText(time)}`;
    if (time.count === 0) return againstNow[op];
    return `${(time.count < 0 ? sinceThen : comparisons)[op]} ${timeText(time)}`;
  }
  const valueText = (each: unknown) => {
    const day = op !== "contains" && readRelativeTime(each);
    return day && day.count !== 0 ? timeText(day) : quoted(each);
  };
  return `${comparisons[op]} ${[value].flat().map(valueText).join(", ")}`;
}

/** The relation that a name leads into, and the rest of the name. */
function follow({ connection, with: relations = {} }: Holder, name: string) {
  const [head = "", ...rest] = name.split(".");
  const relation = Object.hasOwn(relations, head) ? relations[head] : undefined;
  return relation && { related: { ...relation, connection: relation.connection ?? connection }, part: rest.join(".") };
}

type Related = Relation & Model;

/** "its orders (those where …)". The connection is named where it is another than the parent's. */
function recordsText(parent: Holder, related: Related): string {
  const place = related.connection === parent.connection ? "" : ` in ${related.connection}`;
  const some = related.where?.length ? ` (those where ${clausesOf(related, related.where).join(" and ")})` : "";
  return `its ${related.stream}${place}${some}`;
}

function totalText(related: Related, aggregate: Aggregate, records: string): string {
  const name = totalledField(aggregate);
  if (name === undefined) return `the number of ${records}`;
  const field = meaningOf(related, name) ?? name;
  if (aggregate.fn === "count") return `the number of ${records} that have a value in ${field}`;
  if (aggregate.fn === "sum" || aggregate.fn === "avg")
    return `the ${aggregate.fn === "sum" ? "sum" : "average"} of ${field} over ${records}`;
  return `the ${extremeText(name, aggregate.fn === "max")} among ${records}`;
}

const extremeText = (field: string, isHighest: boolean) =>
  `${holdsTimes(field) ? (isHighest ? "latest" : "earliest") : isHighest ? "highest" : "lowest"} ${field}`;

const orderText = (orderBy: Ordering[]) =>
  orderBy.map(({ field, direction }) => `the ${extremeText(field, direction === "desc")}`).join(", then ");

/** What a name that leads into a relation stands for. Undefined for any other. */
export function meaningOf(parent: Holder, name: string): string | undefined {
  const { related, part = "" } = follow(parent, name) ?? {};
  if (!related) return undefined;
  const records = recordsText(parent, related);
  const aggregate = related.aggregate?.find(({ as }) => as === part);
  if (aggregate) return totalText(related, aggregate, records);
  if (related.aggregate || related.list) return part ? undefined : `${related.list ? "" : "the totals of "}${records}`;
  const one = related.orderBy?.length
    ? `the one of ${records} with ${orderText(related.orderBy)}`
    : `the match among ${records}`;
  const nested = meaningOf(related, part);
  return nested ? `for ${one}, ${nested}` : part ? `${part} of ${one}` : one;
}

function conditionText(parent: Holder, condition: Condition): string {
  const { field, op, value } = condition;
  const { related, part } = follow(parent, field) ?? {};
  const isMatchItself = related && (part === "" || part === "id" || Object.hasOwn(related.on ?? {}, part ?? ""));
  if (op === "is_null" && isMatchItself && !related.aggregate)
    return `it has ${value === false ? "a" : "no"} match among ${recordsText(parent, related).replace("its", "the")}`;
  return `${meaningOf(parent, field) ?? field} ${testText(condition)}`;
}

/** One clause for each filter. */
export function clausesOf(parent: Holder, filters: Filter[]): string[] {
  return filters.map((each) => {
    const choices = conditionsIn([each]).map((condition) => conditionText(parent, condition));
    return choices.length > 1 ? `either ${choices.join(", or ")}` : (choices[0] ?? "");
  });
}

export function filterText(parent: Holder, where: Filter[] = []): string {
  const separator = where.some((each) => "any" in each) ? "; and " : " and ";
  return where.length ? `Those where ${clausesOf(parent, where).join(separator)}` : "All";
}

/** For each relation at every level, its name and all that the definition says about it. */
export function relationFacts(parent: Model, prefix = ""): [string, string][] {
  return Object.keys(parent.with ?? {}).flatMap((name) => {
    const related = follow(parent, name)?.related as Related;
    const { stream, connection, on = {}, where = [], aggregate, list, orderBy = [], fields } = related;
    const pairs = Object.entries(on).map(([theirs, ours]) => `${theirs} is the same as its ${ours}`);
    const totals = aggregate?.map(
      (each) => `${each.as} is ${totalText(related, each, "them").replace(/ (over|among) them$/, "")}`,
    );
    const order = orderBy.length > 0 && orderText(orderBy);
    const sentences = [
      `For each of the ${parent.stream}, the ${stream} in ${connection} whose ${pairs.join(" and whose ")}`,
      where.length > 0 && `Only ${filterText(related, where).replace("Those", "those")}`,
      totals && `From these, ${listed(totals)}`,
      list && `All of them are taken${order ? `, starting with ${order}` : ""}`,
      !totals && !list && `If there are several, ${order ? `the one with ${order}` : "the first"} is taken`,
      fields && `Each gives only its ${listed(fields)}`,
    ];
    const text = sentences.flatMap((each) => (each ? `${each}.` : [])).join(" ");
    return [[prefix + name, text], ...relationFacts(related, `${prefix}${name}.`)];
  });
}

function filtersOf({ source, scopes = {} }: Definition): Filter[] {
  return [source, ...Object.values(scopes), ...relatedStreams(source)].flatMap(({ where = [] }) => where);
}

export const usesClock = (definition: Definition) =>
  conditionsIn(filtersOf(definition)).some(({ op, value }) =>
    [value].flat().some((each) => readRelativeTime(each) && (againstNow[op] || /\d/.test(String(each)))),
  );

/** Whether its source says more than one line of conditions can. */
export const isModel = (definition: Definition) =>
  relatedStreams(definition.source).length > 0 ||
  usesClock(definition) ||
  filtersOf(definition).some((each) => "any" in each);
