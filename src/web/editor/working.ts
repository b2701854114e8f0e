// A definition while it is edited. It has a definition's shape, but any name may still be empty or wrong.
import { z } from "zod";
import { parseJsonInput, requireExactNumbers } from "../../access/json-input.ts";
import { parseInput } from "../../errors.ts";
import { definition } from "../../state/definition.ts";

const text = z.string().optional();
const names = z.union([z.string(), z.array(z.string())]).optional();
const anything = z.record(z.string(), z.unknown());

const condition = z.looseObject({ field: z.string(), op: z.string(), value: z.unknown().optional() });
const filters = z.array(z.union([z.object({ any: z.array(condition) }), condition])).optional();
const total = z.looseObject({ fn: z.string(), field: text, as: z.string() });

const relation = z.looseObject({
  connection: text,
  stream: z.string(),
  on: z.record(z.string(), z.string()).optional(),
  where: filters,
  aggregate: z.array(total).optional(),
  list: z.boolean().optional(),
  orderBy: z.array(z.looseObject({ field: z.string(), direction: text })).optional(),
  fields: z.array(z.string()).optional(),
  get with() {
    return z.record(z.string(), relation).optional();
  },
});

const working = z.looseObject({
  name: z.string(),
  description: text,
  source: z.looseObject({
    connection: z.string(),
    stream: z.string(),
    key: names,
    cursorField: text,
    where: filters,
    with: z.record(z.string(), relation).optional(),
  }),
  destination: z.looseObject({
    connection: z.string(),
    stream: z.string(),
    matchOn: names,
    options: anything.optional(),
    create: z.boolean().optional(),
  }),
  mode: text,
  mapping: anything,
  once: z.boolean().optional(),
  schedule: text,
  timezone: text,
  guards: anything.optional(),
});

export type Working = z.infer<typeof working>;
export type WorkingCondition = z.infer<typeof condition>;
export type WorkingFilter = NonNullable<z.infer<typeof filters>>[number];
export type WorkingTotal = z.infer<typeof total>;
export type WorkingRelation = z.infer<typeof relation>;

/** The source or a related stream, with its connection filled in. */
export type WorkingModel = Pick<WorkingRelation, "stream" | "with"> & { connection: string };

export const emptyDefinition = (): Working => ({
  name: "",
  source: { connection: "", stream: "" },
  destination: { connection: "", stream: "" },
  mapping: {},
});

/** Checks the shape and gives `value` itself, since a parsed copy would have its keys in another order. */
export function asWorking(value: unknown): Working {
  parseInput(working, value);
  return value as Working;
}

export const carriedDefinition = (json: string) => asWorking(parseJsonInput(json, "The definition"));

/** What a person typed in the JSON view. It may use the short forms that a save takes. */
export function typedDefinition(json: string): Working {
  const value = parseJsonInput(json, "The definition");
  requireExactNumbers(value);
  return asWorking(working.safeParse(value).success ? value : (definition.safeParse(value).data ?? value));
}

export const isChoice = (filter: WorkingFilter): filter is { any: WorkingCondition[] } =>
  "any" in filter && condition.array().safeParse(filter.any).success;

export const relatedModel = (parent: { connection: string }, related: WorkingRelation) => ({
  ...related,
  connection: related.connection ?? parent.connection,
});

/** The related streams of a model at every level, each with its name. */
export function relationsOf(model: WorkingModel): [string, WorkingRelation & WorkingModel][] {
  return Object.entries(model.with ?? {}).flatMap(([name, each]) => {
    const related = relatedModel(model, each);
    return [[name, related], ...relationsOf(related)];
  });
}
