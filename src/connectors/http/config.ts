import { z } from "zod";
import { fieldType } from "../../records/values.ts";
import { hazard, riskLevel } from "../contract/action.ts";
import { headerName, secretHeaders, webAddress } from "../shared/header-config.ts";
import { placeholders } from "./paths.ts";

const name = z.string().regex(/^[a-zA-Z\d][\w.-]{0,63}$/, "a name is 1 to 64 letters, digits, _, . or -");
const word = z.string().min(1).max(200);

/** Always under `baseUrl`, so that no path can send the credentials elsewhere. */
const path = z
  .string()
  .max(2000)
  .regex(/^\/[^\s#\\]*$/, "a path starts with / and has no spaces, # or \\");
const pathWith = (...wanted: string[]) =>
  path.refine(
    (given) => [...new Set(placeholders(given))].join() === wanted.join(),
    wanted.length ? `the path must contain {${wanted}} and no other placeholder` : "this path takes no {placeholder}",
  );

const sizing = {
  sizeParam: word.optional(),
  size: z.int().min(1).max(10_000).default(100),
  /** Where a reply says whether records follow. */
  more: word.optional(),
};

const paging = z.discriminatedUnion("type", [
  z
    .strictObject({ type: z.literal("cursor"), param: word, next: word.optional(), after: word.optional(), ...sizing })
    .refine(
      ({ next, after }) => (next === undefined) !== (after === undefined),
      "give either next (where the reply has the cursor) or after (the last record's field that serves as one)",
    ),
  z.strictObject({ type: z.literal("offset"), param: word.default("offset"), total: word.optional(), ...sizing }),
  z.strictObject({
    type: z.literal("page"),
    param: word.default("page"),
    first: z.int().min(0).max(1).default(1),
    totalPages: word.optional(),
    ...sizing,
  }),
  z.strictObject({ type: z.literal("link"), next: word.optional(), ...sizing }),
]);

const read = z.strictObject({
  path: pathWith(),
  records: word.optional(),
  idField: word.default("id"),
  item: z.strictObject({ path: pathWith("id"), record: word.optional() }).optional(),
  fields: z.record(word, fieldType).optional(),
  filters: z.record(word, word).optional(),
  paging: paging.optional(),
  modifiedSince: z
    .strictObject({
      param: word,
      field: word,
      format: z.enum(["iso", "date", "unix", "unix_ms"]).default("iso"),
      overlapSeconds: z.int().min(1).max(2_592_000).default(300),
    })
    .optional(),
});

/** The field of a reply that says whether it worked, and the values that mean yes. */
const success = z.strictObject({
  field: word,
  values: z
    .array(z.union([z.string().max(200), z.number(), z.boolean(), z.null()]))
    .min(1)
    .default([true]),
});

/** Where the reply to a write lists what became of each record. */
const results = z
  .strictObject({
    path: word.optional(),
    match: word.optional(),
    index: word.optional(),
    success: success.optional(),
    onlyFailures: z.boolean().optional(),
  })
  .refine(({ match, index }) => !(match && index), "give match or index, and not both")
  .refine(
    ({ onlyFailures, match, index }) => !onlyFailures || (match ?? index),
    "a list of failures needs match or index, to say which record each entry is about",
  );

const write = z.strictObject({
  path: pathWith(),
  method: z.enum(["POST", "PUT", "PATCH"]).default("POST"),
  batchSize: z.int().min(1).max(10_000).default(100),
  /** Each request has one record, as an object and not in an array. */
  single: z.boolean().optional(),
  wrap: word.optional(),
  success: success.optional(),
  results: results.optional(),
});

const removal = z.strictObject({ path: pathWith("match"), success: success.optional() });

const stream = z
  .strictObject({
    description: z.string().max(500).optional(),
    read: read.optional(),
    write: write.optional(),
    delete: removal.optional(),
  })
  .refine((given) => given.read ?? given.write, "a stream needs read or write")
  .refine((given) => given.write ?? !given.delete, "delete needs write: a sync deletes only what it wrote");

const parameter = z.strictObject({
  type: fieldType,
  required: z.boolean().optional(),
  options: z.array(z.string()).min(1).optional(),
  description: z.string().max(500).optional(),
});

const action = z.strictObject({
  description: z.string().min(1).max(500),
  method: z.enum(["POST", "PUT", "PATCH", "DELETE"]).default("POST"),
  path,
  input: z.record(name, parameter).default({}),
  wrap: word.optional(),
  success: success.optional(),
  risk: riskLevel.default("medium"),
  hazards: z.array(hazard.exclude(["erases_person"])).default([]),
  idempotent: z.boolean().optional(),
  idempotencyHeader: headerName.optional(),
});

export const httpConfig = z.strictObject({
  baseUrl: webAddress
    .refine((url) => !/[?#]/.test(url), "the base address takes no query: put a key in headers or query")
    .meta({ title: "Base address" }),
  headers: secretHeaders.optional(),
  query: z
    .record(word, z.string().max(2000))
    .meta({ secret: true, title: "Query parameters", description: "For an API that takes its key in the address" })
    .optional(),
  streams: z
    .record(name, stream)
    .meta({ title: "Streams", description: '{"contacts": {"write": {"path": "/contacts"}}}' })
    .default({}),
  actions: z.record(name, action).meta({ title: "Actions" }).optional(),
  requestsPerSecond: z.number().min(0.01).max(1000).meta({ title: "Requests per second" }).optional(),
});

export type HttpConfig = z.infer<typeof httpConfig>;
export type ReadConfig = z.infer<typeof read>;
export type WriteConfig = z.infer<typeof write>;
export type DeleteConfig = z.infer<typeof removal>;
export type SuccessConfig = z.infer<typeof success>;
export type ResultsConfig = z.infer<typeof results>;
export type ActionConfig = z.infer<typeof action>;
export type Parameter = z.infer<typeof parameter>;
