import { z } from "zod";
import { guessedKeys } from "../records/guesses.ts";
import { relatedStreams, relations, streamName } from "../records/model.ts";
import { filters, outlinedFilters } from "../records/where.ts";

const name = z.string().regex(/^[\w-]{1,64}$/, "a name is 1 to 64 letters, digits, _ or -");
const share = z.number().min(0).max(1).optional();
const reference = z.string().min(1).max(200);

/** What `syncs.save` takes. Defaults are applied by `settingsOf`, so a stored definition reads as it was written. */
export const definition = z.strictObject({
  name,
  description: z.string().max(500).optional(),
  source: z.strictObject(
    {
      connection: reference,
      stream: streamName,
      key: z.union([reference, z.array(reference).min(1).max(10)], "give a field, or a list of fields").optional(),
      cursorField: reference.optional().describe("Last-changed field; without it every run reads everything"),
      where: filters.optional(),
      with: relations.optional().describe("As in data_query; map name.field"),
    },
    { error: guessedKeys("source") },
  ),
  destination: z.strictObject({
    connection: reference,
    stream: reference,
    matchOn: z.union([reference, z.array(reference).min(1).max(8)]).optional(),
    options: z.record(z.string(), z.unknown()).optional(),
    create: z.boolean().optional().describe("Create missing fields, lists or table"),
  }),
  mode: z
    .enum(["upsert", "update_only", "insert_only", "mirror", "append"])
    .optional()
    .describe("Default upsert; mirror also deletes; append sends events once"),
  mapping: z
    .record(z.string(), z.unknown())
    .describe(
      '{destination field: "source field" or {from,as?,map?,each?,write?,ifNull?,ifInvalid?} or {template:"{{ liquid }}"} or {value}}. "*":"*" copies the rest. ' +
        "as: string|number|boolean|date|datetime|email|phone. write: if_empty|on_create. ifInvalid: skip",
    ),
  once: z.boolean().optional().describe("A bulk change: runs to the end of the source, then retires"),
  schedule: reference.optional().describe("Cron, five fields"),
  timezone: reference.optional(),
  scopes: z.record(name, z.strictObject({ where: outlinedFilters })).optional(),
  startFrom: reference.optional().describe("beginning, now or an ISO time"),
  driftTolerance: z.number().min(0).max(1).optional(),
  planHours: z.number().positive().max(24).optional(),
  onRejected: z.enum(["park", "hold"]).optional(),
  undoDays: z.int().min(1).max(30).optional().describe("Keep old values, so that a run can be undone"),
  auditHours: z.number().min(1).optional(),
  keepOnLists: z.boolean().optional(),
  guards: z
    .strictObject({
      deleteShare: share,
      renameShare: share,
      clearShare: share,
      leaveShare: share,
      growthShare: z.number().min(0).optional(),
      deleteCount: z.number().min(0).optional(),
      fullPassHours: z.number().min(0).optional(),
    })
    .optional(),
});
export type Definition = z.infer<typeof definition>;

/** The parts of a definition that change without an approval. */
export function unapprovedOf({ description, schedule, timezone }: Definition) {
  return { description, schedule, timezone };
}

/** The connections that a definition reads or writes. One can be named twice. */
export function connectionsOf({ source, destination }: Definition): string[] {
  return [source, destination, ...relatedStreams(source)].map(({ connection }) => connection);
}
