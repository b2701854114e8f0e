// Presents a model to the engine as an ordinary source.
import type { Selection, Source, SourcePage } from "../connectors/contract/source.ts";
import { memoise } from "../connectors/shared/memoise.ts";
import { OperationError } from "../errors.ts";
import { bytesOfMany, MB } from "../memory/size.ts";
import type { DataRecord } from "../records/values.ts";
import { compileMayPass, conditionsIn } from "../records/where.ts";
import { splitFilters, usedRelations } from "./placement.ts";
import type { PlannedStream } from "./planned.ts";
import { probeRelations, requireWholeRelations } from "./probe.ts";
import type { StreamReader } from "./reader.ts";

/** The most that a page takes with its related records, where it cannot be cut. */
const MAX_PAGE_BYTES = 20 * MB;
const COUNT_MS = 2000;

/** Each record of `base` with the values of its relations. */
export function withRelations(base: Source, reader: StreamReader): Source {
  const { planned } = reader;
  const requireWhole = memoise(() => requireWholeRelations(planned));
  /** How many records to ask for: twice as many as last fitted, so it grows again after a few large ones. */
  let mostRecords = Infinity;

  const withoutRelations = (selection: Selection): Selection => ({
    ...selection,
    fields: selection.fields.filter((name) => !planned.relations.has(name)),
    where: splitFilters(planned, selection.where, [...planned.relations.values()]).before,
  });

  /** What `base` is asked for, and what is left for the Worker. */
  async function divide(selection: Selection) {
    await requireWhole();
    const placement = await reader.placement();
    const isNamed = ({ name }: { name: string }) => selection.fields.includes(name);
    const [pushed, joined] = [placement.pushed.filter(isNamed), placement.joined.filter(isNamed)];
    const { before, after } = splitFilters(planned, selection.where, joined);
    const keys = [...pushed, ...joined].flatMap(({ on }) => on.map(({ parent }) => planned.headOf(parent)));
    const asked: Selection = {
      ...selection,
      fields: [...new Set([...withoutRelations(selection).fields, ...keys])],
      asWritten: selection.asWritten?.filter((name) => !keys.includes(name)),
      where: before,
      // The source's hash says nothing of what is joined here.
      fingerprint: joined.length === 0 ? selection.fingerprint : undefined,
      ...(pushed.length > 0 && { with: pushed }),
    };
    const passes = compileMayPass(before, planned.ownFields ?? []);
    const partsOf = (page: Pick<SourcePage, "records" | "filtered">) =>
      reader.attach(page.records, joined, page.filtered ? undefined : passes);
    return { asked, partsOf, isComplete: after.length === 0 };
  }

  const { lookup, uniqueKeys, scanFingerprints } = base;
  return {
    ...base,
    minIntervalMinutes: Math.max(1, ...sourcesOf(planned).map(({ source }) => source.minIntervalMinutes ?? 1)),
    uniqueKeys: uniqueKeys && ((selection) => uniqueKeys(withoutRelations(selection))),
    start: (selection) => base.start(withoutRelations(selection)),

    async check(selection) {
      const { asked } = await divide(selection);
      const unused = [...planned.relations.keys()].filter((name) => !planned.used.has(name));
      return [
        ...(await probeRelations(planned)),
        ...((await base.check?.(asked)) ?? []),
        ...unused.map((name) => `Neither a filter nor the mapping uses the relation "${name}", so it is not read.`),
      ];
    },

    async scan(selection, cursor, limit) {
      const { asked, partsOf, isComplete } = await divide(selection);
      const page = await base.scan(asked, cursor, Math.min(limit, mostRecords));
      const filtered = page.filtered && isComplete;
      const records = await gather(partsOf(page), page.cursorAfter !== undefined);
      const isWhole = records.length === page.records.length;
      mostRecords = 2 * (isWhole ? mostRecords : records.length);
      if (isWhole) return { ...page, records, filtered };
      return { ...page, records, filtered, done: false, cursor: page.cursorAfter?.(records.length - 1) as string };
    },

    scanFingerprints:
      scanFingerprints &&
      (async (selection, cursor, limit) => scanFingerprints((await divide(selection)).asked, cursor, limit)),

    lookup:
      lookup &&
      (async (selection, keys) => {
        const { asked, partsOf, isComplete } = await divide(selection);
        const found = await lookup(asked, keys);
        return { ...found, records: await gather(partsOf(found), false), filtered: found.filtered && isComplete };
      }),

    async count(selection) {
      const { asked, isComplete } = await divide(selection);
      const own = withoutRelations(selection);
      if (own.where.length === selection.where.length) return base.count?.(own);
      if (!isComplete || selection.since) return undefined;
      const tested = new Set(conditionsIn(asked.where).map(({ field }) => planned.headOf(field)));
      const related = asked.with?.filter(({ name }) => tested.has(name)) ?? [];
      const keys = related.flatMap(({ on }) => on.map(({ parent }) => parent));
      const fields = [...tested, ...keys].filter((name) => !planned.relations.has(name));
      const answer = await planned.connection.client.queries?.answer({
        from: { stream: planned.name, fields, where: asked.where, with: related },
        groups: { by: [], aggregate: [{ fn: "count", as: "count" }] },
        orderBy: [],
        limit: 1,
        timeoutMs: COUNT_MS,
      });
      return answer?.rows[0]?.count as number | undefined;
    },
  };
}

/** The first of the parts if the page can be cut there, and otherwise all of them. */
async function gather(parts: AsyncIterable<DataRecord[]>, canBeCut: boolean): Promise<DataRecord[]> {
  let records: DataRecord[] | undefined;
  for await (const part of parts) {
    if (canBeCut) return part;
    if (records && bytesOfMany(records) > MAX_PAGE_BYTES) {
      const message = `One page of the source takes more than ${MAX_PAGE_BYTES / MB} MB with its related records.`;
      throw new OperationError("limit_exceeded", message, "Narrow its lists with where, or use fewer of their fields.");
    }
    records = records ? records.concat(part) : part;
  }
  return records ?? [];
}

/** The sources of the streams that a run reads. */
export function sourcesOf(planned: PlannedStream): { label: string; source: Source }[] {
  const { label, stream } = planned;
  return [
    ...(stream.source ? [{ label, source: stream.source }] : []),
    ...usedRelations(planned).flatMap(({ from }) => sourcesOf(from)),
  ];
}
