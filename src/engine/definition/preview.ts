// Maps the first records of a definition that need not be saved. No ledger is read, and no record is looked up.
import { z } from "zod";
import { creation } from "../../connectors/contract/provisioner.ts";
import type { DataRecord } from "../../records/values.ts";
import { Rejection } from "../mapping/compile.ts";
import { keyOf, readPages, sourceSize } from "../source/reader.ts";
import { ignoredConsent } from "./consent.ts";
import type { Pipeline } from "./pipeline.ts";

const RECORDS = 3;
/** How far a source is searched for records that pass a filter which it cannot apply itself. */
const BOUNDS = { ms: 4000, requests: 12 };

export const previewView = z.object({
  records: z.array(
    z.object({
      key: z.string(),
      /** For a rejected record, only those that identify it. */
      values: z.record(z.string(), z.unknown()),
      rejected: z.string().optional(),
      /** Why values were left out. */
      invalid: z.array(z.string()).optional(),
    }),
  ),
  /** The source was read to its end. */
  complete: z.boolean(),
  /** About how many records are selected, where that is cheap to learn. */
  total: z.number().optional(),
  creates: z.array(creation),
  warnings: z.array(z.string()),
});
export type Preview = z.infer<typeof previewView>;

export async function preview(pipeline: Pipeline, now: () => number): Promise<Preview> {
  const { setup, model, revision } = pipeline;
  model.checkOwn(revision.key, revision.definition.source.cursorField);
  const { records, complete } = await firstRecords(pipeline, now);
  return {
    records: records.slice(0, RECORDS).map((record) => mapped(pipeline, record)),
    complete,
    total: complete ? records.length : await sourceSize(pipeline),
    creates: setup.creates,
    warnings: [...ignoredConsent(pipeline).map(({ summary, detail }) => `${summary} ${detail}`), ...setup.warnings],
  };
}

async function firstRecords(pipeline: Pipeline, now: () => number) {
  const { selections, source, from } = pipeline;
  const [deadline, mostRequests] = [now() + BOUNDS.ms, from.requests() + BOUNDS.requests];
  const records: DataRecord[] = [];
  for (const selection of selections.values()) {
    for await (const page of readPages(pipeline, selection, source.start(selection), RECORDS + 1)) {
      records.push(...page.records.slice(0, RECORDS + 1));
      const isSpent = page.costlyAfter || now() >= deadline || from.requests() >= mostRequests;
      if (records.length > RECORDS || (isSpent && !page.done)) return { records, complete: false };
    }
  }
  return { records, complete: true };
}

function mapped({ mapper, revision }: Pipeline, record: DataRecord): Preview["records"][number] {
  const [key, values] = [keyOf(record, revision.key), mapper.map(record)];
  if (!(values instanceof Rejection)) return { key, values, invalid: mapper.invalidIn?.(values) };
  const match = mapper.mapMatch(record);
  return { key, values: match instanceof Rejection ? {} : match, rejected: values.reason };
}
