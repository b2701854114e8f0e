// Checks a relation's `on`, and says what it should have been.
import type { Pair } from "../connectors/contract/query.ts";
import { invalidInput } from "../errors.ts";
import type { Relation } from "../records/model.ts";
import type { Field, FieldType } from "../records/values.ts";
import { commonType } from "./compare.ts";
import type { PlannedStream } from "./planned.ts";

const MAX_PAIRS = 5;

/** Types of different families never hold the same value. Text can spell any. */
const FAMILIES: Partial<Record<FieldType, string>> = {
  number: "number",
  boolean: "boolean",
  date: "time",
  datetime: "time",
  email: "address",
};

const spelled = (pairs: string[][]) =>
  `"on": {${pairs.map((pair) => pair.map((name) => JSON.stringify(name)).join(": ")).join(", ")}}`;

export function pairsOf(parent: PlannedStream, related: PlannedStream, on: Record<string, string>): Pair[] {
  const path = `${related.path}.on`;
  const given = Object.entries(on);
  if (given.length === 0) throw invalidInput(path, "it pairs no fields.", likelyPairs(parent, related));
  if (given.length > MAX_PAIRS) throw invalidInput(path, `it pairs over ${MAX_PAIRS} fields.`, "Pair fewer.");
  const fits = ([theirs = "", ours = ""]: string[]) => related.declares(theirs) && parent.declares(ours);
  const bare = given.map((pair) => pair.map((name) => name.replace(/^[^.]*\./, "")));
  const meant = [given, bare]
    .flatMap((pairs) => [pairs, pairs.map((pair) => pair.toReversed())])
    .find((pairs) => pairs.every(fits));
  if (meant && meant !== given && parent.ownFields && related.ownFields) {
    const cause = `each key is a field of "${related.name}", and each value a field of "${parent.name}".`;
    throw invalidInput(path, cause, `Write ${spelled(meant)}.`);
  }
  refuseReturn(parent, related, on);
  return given.map(([theirs, ours]) => {
    const at = `${path}.${theirs}`;
    if (related.relationOf(theirs))
      throw invalidInput(at, `it must be a field of "${related.name}" itself.`, likelyPairs(parent, related));
    const types = [related.use(theirs, at), parent.use(ours, at)];
    const [one, other] = types.map((type) => type && FAMILIES[type]);
    if (types.includes("array") || (one && other && one !== other)) {
      const cause = `"${theirs}" is of type ${types[0]} and "${ours}" of type ${types[1]}, so no two records can match.`;
      throw invalidInput(at, cause, likelyPairs(parent, related));
    }
    return { related: theirs, parent: ours, type: commonType(...types) };
  });
}

interface Side {
  name: string;
  fields: Pick<Field, "name">[] | null;
  idField?: string;
}

/** The related stream's field and the parent's that their names suggest to pair. */
export function likelyPair(parent: Side, related: Side, sameSystem: boolean): string[] | undefined {
  const namesOf = ({ fields }: Side) => fields?.map(({ name }) => name) ?? [];
  const pointerTo = (holder: Side, { name: stream }: Side) => {
    const letters = (name: string) => name.toLowerCase().replace(/^.*\.|_/g, "");
    const wanted = `${letters(stream).replace(/ies$/, "y").replace(/s$/, "")}id`;
    return namesOf(holder).find((name) => letters(name) === wanted);
  };
  const [theirs, ours] = [pointerTo(related, parent), pointerTo(parent, related)];
  const byId = theirs ? [theirs, parent.idField ?? "id"] : ours && [related.idField ?? "id", ours];
  const addresses = [related, parent].map((side) => namesOf(side).find((name) => /^e_?mail/i.test(name)));
  const byAddress = addresses.every(Boolean) && (addresses as string[]);
  // Two systems seldom share their ids.
  return (sameSystem ? byId || byAddress : byAddress || byId) || undefined;
}

/** The next step for an `on` that cannot work. */
export function likelyPairs(parent: PlannedStream, related: PlannedStream): string {
  const sideOf = ({ name, ownFields, stream }: PlannedStream) => ({ name, fields: ownFields, idField: stream.idField });
  const pair = likelyPair(sideOf(parent), sideOf(related), parent.connection === related.connection);
  if (pair) return `Did you mean ${spelled([pair])}?`;
  return `Write ${spelled([[`a field of ${related.name}`, `the field of ${parent.name} with the same value`]])}.`;
}

/** A relation is matched with its parent's own fields, so none can wait for itself or for another. */
export function refuseCycles(parent: PlannedStream, relations: Record<string, Relation>): void {
  const needs = (name: string) =>
    Object.values(relations[name]?.on ?? {})
      .filter((field) => field.includes(".") && !parent.declares(field))
      .map((field) => parent.headOf(field))
      .filter((head) => Object.hasOwn(relations, head));
  for (const [name, { on = {}, stream }] of Object.entries(relations)) {
    const reached = new Set(needs(name));
    for (const each of reached) for (const further of needs(each)) reached.add(further);
    const [first] = reached;
    const isSwapped = first === name && name === stream && parent.ownFields;
    if (first === undefined || isSwapped) continue;
    const path = `${parent.path}.with.${name}.on`;
    if (reached.has(name)) {
      const cause = `it goes round in a cycle: ${[name, ...reached].map((each) => `"${each}"`).join(" needs ")}.`;
      throw invalidInput(path, cause, `Pair its fields with those of "${parent.name}" itself.`);
    }
    const nested = Object.entries(on).map(([theirs, ours]) => [theirs, ours.replace(`${first}.`, "")]);
    const next = `Move it to ${parent.path}.with.${first}.with.${name}, with ${spelled(nested)}. Its fields are then "${first}.${name}.<field>".`;
    throw invalidInput(path, `it uses the relation "${first}", which is beside it.`, next);
  }
}

/** Refuses a relation of `related` that only leads back to the parent record. */
function refuseReturn(parent: PlannedStream, related: PlannedStream, on: Record<string, string>): void {
  for (const { from, on: back } of related.relations.values()) {
    const isInverse = back.length === Object.keys(on).length && back.every((pair) => on[pair.parent] === pair.related);
    if (from.label !== parent.label || !isInverse || !back.some((pair) => pair.related === parent.stream.idField))
      continue;
    const cause = `it is a cycle, which leads back to the record of "${parent.name}" that it started from.`;
    throw invalidInput(from.path, cause, "Remove it, and use that record's own fields.");
  }
}
