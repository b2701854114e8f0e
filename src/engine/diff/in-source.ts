// Which match values a sync's source has right now, whatever its ledger has heard of.
import type { Selection } from "../../connectors/contract/source.ts";
import { chunks } from "../../connectors/shared/chunks.ts";
import type { Condition } from "../../records/where.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import { LOOKUP_KEYS, readPages } from "../source/reader.ts";
import { type MappedRecord, mapRecords } from "./record.ts";

type Mapping = Parameters<typeof mapRecords>[0];

/** The source field that is mapped, as it is, to the match value. */
export function matchField({ revision, sourceFields }: Pipeline) {
  const given = revision.definition.mapping[revision.matchOn];
  const {
    from,
    as: _,
    ifNull: __,
    ...rest
  } = typeof given === "string" ? { from: given } : ((given ?? {}) as Record<string, unknown>);
  return Object.keys(rest).length === 0 ? sourceFields?.find(({ name }) => name === from) : undefined;
}

/** The records in `selections` that have one of `matches`. Undefined if the source cannot be asked that cheaply. */
export async function searchSource(
  context: Mapping,
  matches: string[],
  selections: Selection[],
): Promise<MappedRecord[] | undefined> {
  const { pipeline } = context;
  const field = matchField(pipeline);
  if (!pipeline.source.searchable || !field || !["string", "email", "number"].includes(field.type)) return undefined;
  const wanted = new Set(matches);
  const values = [...wanted].filter((match) => field.type !== "number" || Number.isFinite(Number(match)));
  const found: MappedRecord[] = [];
  for (const some of chunks(values, LOOKUP_KEYS)) {
    const condition: Condition = { field: field.name, op: "in", value: some };
    for (const each of selections) {
      // Without a cursor field the source need not work out where a pass would rest.
      const selection = { ...each, cursorField: undefined, since: undefined, where: [...each.where, condition] };
      for await (const page of readPages(pipeline, selection, pipeline.source.start(selection)))
        found.push(...mapRecords(context, page.records, true).filter(({ address }) => wanted.has(address)));
    }
  }
  return found;
}
