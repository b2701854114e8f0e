// The query language of a sync's `source` and of `data.query`'s `from`.
import { z } from "zod";
import { guessedKeys, looksLikeSql, SQL_AS_STREAM, wayToList } from "./guesses.ts";
import { type Filter, filters } from "./where.ts";

export const MAX_LEVELS = 3;
const MAX_RELATIONS = 10;

export const fieldName = z.string().min(1).max(200);

export const streamName = z
  .string()
  .min(1)
  .refine((name) => !looksLikeSql(name), { error: SQL_AS_STREAM, abort: true })
  .max(200);

export const aggregates = z
  .array(
    z.strictObject({ fn: z.enum(["count", "sum", "avg", "min", "max"]), field: fieldName.optional(), as: fieldName }),
  )
  .max(20);
export type Aggregate = z.infer<typeof aggregates>[number];

export const orderBy = z.preprocess(
  (given) => [given].flat().map((each) => (typeof each === "string" ? { field: each } : each)),
  z.array(z.strictObject({ field: fieldName, direction: z.enum(["asc", "desc"]).optional() })).max(10),
);
export type Ordering = z.infer<typeof orderBy>[number];

/** A stream with its filter and its related streams. */
export interface Model {
  connection: string;
  stream: string;
  where?: Filter[];
  with?: Record<string, Relation>;
}

export interface Relation extends Omit<Model, "connection"> {
  /** The parent's, unless it is given. */
  connection?: string;
  /** For each field of the related stream, the field of the parent that it must equal. */
  on?: Record<string, string>;
  aggregate?: Aggregate[];
  list?: boolean;
  orderBy?: Ordering[];
  /** What each related record holds. By default, the fields that are used. */
  fields?: string[];
}

const ON = 'give {"its field": "this record\'s field"}, such as {"customer_id": "id"}';
const NAME = "a name is a letter or _, and then up to 39 letters, digits or _";
const TOO_DEEP =
  `relations nest at most ${MAX_LEVELS} levels deep, and cannot go round in a circle. ` +
  "Start from a stream nearer to this one";

export const relationName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,39}$/, NAME)
  .refine((name) => name !== "toJSON" && !(name in Object.prototype), "this name is reserved");

function relationsAt(level: number): z.ZodType<Record<string, Relation>> {
  if (level > MAX_LEVELS) return z.strictObject({}, { error: TOO_DEEP });
  const relation = z.strictObject(
    {
      connection: fieldName.optional(),
      stream: streamName,
      // The planner refuses a missing `on`, since it knows which fields to suggest.
      on: z.record(fieldName, z.string({ error: ON }).min(1).max(200), { error: ON }).optional(),
      where: filters.optional(),
      with: relationsAt(level + 1).optional(),
      aggregate: aggregates.min(1).optional(),
      list: z.boolean({ error: ({ input }) => wayToList(input) }).optional(),
      orderBy: orderBy.optional(),
      fields: z.array(fieldName).min(1).max(100).optional(),
    },
    { error: guessedKeys("relation") },
  );
  return z
    .record(relationName, relation, { error: ({ code }) => (code === "invalid_key" ? NAME : undefined) })
    .refine((named) => relatedStreams({ connection: "", with: named }).length <= MAX_RELATIONS, {
      error: `a model has at most ${MAX_RELATIONS} relations`,
    });
}

/** Tools list only its outline, since an agent pays for a schema on every turn. */
export const relations = z
  .record(z.string(), z.unknown(), { error: 'give {"a name": {"stream", "on"}}, with a name of your choice for each' })
  .pipe(relationsAt(1) as z.ZodType<Record<string, Relation>, Record<string, unknown>>);

/** The related streams of a model, at every level. */
export function relatedStreams(model: Pick<Model, "connection" | "with">): Model[] {
  return Object.values(model.with ?? {}).flatMap((relation) => {
    const related = { ...relation, connection: relation.connection ?? model.connection };
    return [related, ...relatedStreams(related)];
  });
}

/** Where a model names each connection, and which one. `path` is that of the model itself. */
export function namedConnections(model: Pick<Relation, "connection" | "with">, path: string): [string, string][] {
  const below = Object.entries(model.with ?? {}).flatMap(([name, each]) =>
    namedConnections(each, `${path}.with.${name}`),
  );
  return model.connection === undefined ? below : [[`${path}.connection`, model.connection], ...below];
}
