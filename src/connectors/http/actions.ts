import { z } from "zod";
import type { DataRecord, FieldType } from "../../records/values.ts";
import { HOUR_MS } from "../../time.ts";
import { type Action, defineAction } from "../contract/action.ts";
import type { HttpRequest } from "../contract/http.ts";
import { type Api, isWebPage, WEB_PAGE } from "./api.ts";
import type { ActionConfig, Parameter } from "./config.ts";
import { fillPath, fitsPath, placeholders } from "./paths.ts";
import { readReply, refusalIn } from "./replies.ts";
import { touchedBy } from "./touched.ts";

/** Short of the day for which APIs commonly remember a key. */
const KEY_VALID_MS = 23 * HOUR_MS;

const schemas: Record<FieldType, () => z.ZodType> = {
  string: () => z.string(),
  number: () => z.number(),
  boolean: () => z.boolean(),
  date: () => z.iso.date(),
  datetime: () => z.iso.datetime({ offset: true }),
  email: () => z.email(),
  phone: () => z.e164(),
  array: () => z.array(z.unknown()),
  json: () => z.unknown(),
};

function schemaOf(parameter: Parameter | undefined, inPath: boolean): z.ZodType {
  const { type = "string", options, required, description } = parameter ?? {};
  const plain = options ? z.enum(options) : schemas[type]();
  const schema = description ? plain.describe(description) : plain;
  if (!inPath) return required ? schema : schema.nullish();
  return schema.refine((value) => typeof value !== "object" && fitsPath(String(value ?? "")), "cannot stand in a path");
}

export function httpAction(api: Api, declared: ActionConfig): Action {
  const { method, description, wrap, idempotencyHeader } = declared;
  const inPath = placeholders(declared.path);
  const names = [...new Set([...inPath, ...Object.keys(declared.input)])];
  const shape = names.map((name) => [name, schemaOf(declared.input[name], inPath.includes(name))] as const);

  const valuesOf = (input: DataRecord) =>
    Object.fromEntries(Object.entries(input).filter(([name]) => !inPath.includes(name)));

  function requestOf(input: DataRecord): HttpRequest {
    const [path, values] = [fillPath(declared.path, input), valuesOf(input)];
    if (method !== "DELETE") return { method, path, json: wrap === undefined ? values : { [wrap]: values } };
    const spell = (value: unknown) => (typeof value === "object" ? JSON.stringify(value) : String(value));
    const given = Object.entries(values).filter(([, value]) => value != null);
    return { method, path, query: Object.fromEntries(given.map(([name, value]) => [name, [value].flat().map(spell)])) };
  }

  return defineAction<DataRecord>({
    description,
    input: z.strictObject(Object.fromEntries(shape)),
    risk: declared.risk,
    repeat: declared.idempotent ? "always" : idempotencyHeader ? { withinMs: KEY_VALID_MS } : "never",
    hazards: () => [...new Set([...declared.hazards, ...(method === "DELETE" ? (["deletes"] as const) : [])])],
    summary: (input) => `${description.replace(/\.$/, "")} (${method} ${fillPath(declared.path, input)})`,
    preview: async () => ({ notes: ["This API's current values are not read, so the input is all that is shown."] }),
    touches: async (input) => touchedBy(api.config, declared, input),
    async run(input, { idempotencyKey }) {
      const headers = idempotencyHeader ? { [idempotencyHeader]: idempotencyKey } : undefined;
      const reply = await api.send({ ...requestOf(input), headers, accept: [302, 303] });
      // A web page or a redirect may be either a sign-in form or a receipt, so the outcome is unknown.
      if (reply.status >= 300 || isWebPage(reply)) throw api.host.error({ ...WEB_PAGE, kind: "unavailable" });
      const reading = readReply(reply, declared.success, (field, value) => input[field] === value);
      if (reading === "failed") throw api.host.error(refusalIn(reply));
      // Part of it may have been done.
      if (reading === "doubtful")
        throw api.host.error({ ...refusalIn(reply), kind: "unavailable", reason: "unclear_reply" });
      return { reply: reply.json ?? reply.text.slice(0, 2000), httpStatus: reply.status };
    },
  });
}
