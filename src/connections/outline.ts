// Describes a connection to a form: what can be chosen, with every field and every list.
import { z } from "zod";
import type { Destination } from "../connectors/contract/destination.ts";
import { answer, errorView } from "../errors.ts";
import { type Field, fieldType } from "../records/values.ts";
import { definition } from "../state/definition.ts";
import { jsonSchemaOf } from "./description.ts";
import { everyList } from "./named-lists.ts";
import type { OpenConnection } from "./open.ts";

const mode = definition.shape.mode.unwrap();

const fieldView = z.object({
  name: z.string(),
  type: fieldType,
  required: z.boolean().optional(),
  options: z.array(z.string()).optional(),
  optOut: z.boolean().optional(),
  description: z.string().optional(),
});
/** Null if the stream does not say which fields it has. */
const fieldsView = z.array(fieldView).nullable();

const readView = z.object({
  name: z.string(),
  fields: fieldsView,
  idField: z.string().optional(),
  /** The defaults for a sync that names none. */
  key: z.string().optional(),
  cursorField: z.string().optional(),
});

const writtenView = z.object({
  fields: fieldsView,
  modes: z.array(mode),
  /** The only fields that can identify a record. */
  matchOn: z.array(z.string()).optional(),
  defaultMatchOn: z.array(z.string()),
  matchesSeveral: z.boolean(),
  keyless: z.boolean(),
  createsFields: z.boolean(),
  /** The JSON Schema of its options. */
  options: z.unknown().optional(),
  lists: z
    .object({
      /** The options that hold lists. */
      options: z.array(z.string()),
      all: z.array(z.object({ id: z.number(), name: z.string() })),
      /** The account has more lists than were read. */
      more: z.boolean(),
    })
    .optional(),
});

export const outlineView = z.object({
  streams: z.array(z.object({ name: z.string(), can: z.array(z.enum(["read", "source", "destination"])) })),
  createsStreams: z.boolean(),
  read: z.array(readView),
  written: writtenView.optional(),
  /** Why a stream that was asked for is not described. */
  faults: z.array(errorView),
});
export type Outline = z.infer<typeof outlineView>;

/** A stream that does not exist is left out, and one that cannot be read does not hide the others. */
export async function outlineOf(connection: OpenConnection, read: string[], write?: string): Promise<Outline> {
  const streams = new Map(Object.entries(await connection.streams()));
  const outline: Outline = {
    streams: [...streams].map(([name, stream]) => ({
      name,
      can: (["read", "source", "destination"] as const).filter((ability) => stream[ability]),
    })),
    createsStreams: connection.newStream !== undefined,
    read: [],
    faults: [],
  };
  async function tolerate<T>(work: () => Promise<T>): Promise<T | undefined> {
    const result = await answer(work);
    if ("value" in result) return result.value;
    outline.faults.push(result.error);
  }
  for (const name of new Set(read)) {
    const stream = streams.get(name);
    const fields = stream && (await tolerate(() => stream.fields()));
    if (fields === undefined) continue;
    outline.read.push({ name, fields: shown(fields), idField: stream?.idField, ...stream?.source?.defaults });
  }
  if (write === undefined) return outline;
  outline.written = await tolerate(async () => {
    const destination = streams.has(write) ? streams.get(write)?.destination : connection.newStream?.(write);
    return destination && writtenOf(connection, destination);
  });
  return outline;
}

const shown = (fields: Field[] | null) => fieldsView.parse(fields);

async function writtenOf(connection: OpenConnection, destination: Destination): Promise<Outline["written"]> {
  const { keyless = false, lookup, remove, lists, matchOn, defaultMatchOn } = destination;
  const needs = { mirror: remove ?? lists?.only, update_only: lookup, upsert: true, insert_only: true, append: true };
  const listOptions = Object.keys((lists && connection.connector.lists?.options) ?? {});
  return {
    fields: shown(await destination.fields()),
    modes: keyless ? ["append"] : mode.options.filter((each) => needs[each]),
    matchOn,
    defaultMatchOn: keyless ? [] : [matchOn?.[0] ?? defaultMatchOn ?? []].flat(),
    matchesSeveral: destination.matchesSeveral === true,
    keyless,
    createsFields: destination.provisioner !== undefined,
    options: destination.options && jsonSchemaOf(destination.options),
    lists: listOptions.length > 0 ? { options: listOptions, ...(await everyList(connection)) } : undefined,
  };
}
