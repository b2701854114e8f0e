// Checks what no schema can tell against the first page of each stream, since a key that matches nothing would make
// a relation look empty.
import { invalidInput, suggest } from "../errors.ts";
import { totalledField } from "../records/totals.ts";
import { type DataRecord, valueAt } from "../records/values.ts";
import { compileMayPass, conditionsIn, requiredConditions } from "../records/where.ts";
import { tallyOf } from "./aggregates.ts";
import { decimalOf, isBlank, lacks } from "./compare.ts";
import { likelyPairs } from "./pairs.ts";
import { splitFilters, usedRelations } from "./placement.ts";
import type { PlannedRelation, PlannedStream } from "./planned.ts";

const SAMPLE = 100;

const namesIn = (records: DataRecord[]) => [...new Set(records.flatMap(Object.keys))];

/** Throws if a provider would silently leave records out of a relation other than `exempt`. */
export async function requireWholeRelations(planned: PlannedStream, exempt?: PlannedRelation): Promise<void> {
  for (const { from } of usedRelations(planned).filter((relation) => relation !== exempt)) {
    await from.stream.requireWhole?.(requiredConditions(from.where));
    await requireWholeRelations(from);
  }
}

/** Throws for a key or a total that cannot work, and gives warnings about names that no record has. */
export async function probeRelations(parent: PlannedStream): Promise<string[]> {
  const warnings: string[] = [];
  for (const relation of usedRelations(parent)) {
    const { from, on } = relation;
    const parentKeys = on.map((pair) => pair.parent);
    const { records: ours } = await sampleOf(parent, parentKeys);
    const { records: theirs, selected } = await sampleOf(from, probedFields(relation));
    for (const pair of on) {
      for (const [side, records, field] of [
        [parent, ours, pair.parent],
        [from, theirs, pair.related],
      ] as const) {
        const path = `${from.path}.on.${pair.related}`;
        if (!side.ownFields && lacks(records, field))
          throw invalidInput(path, `no record of "${side.name}" has "${field}".`, suggest(field, namesIn(records)));
        const values = records.map((record) => valueAt(record, field)).filter((value) => !isBlank(value));
        if (pair.type === "number" && values.length > 0 && !values.some(decimalOf)) {
          const cause = `"${field}" of "${side.name}" holds text, and the other field numbers, so no two records can match.`;
          throw invalidInput(path, cause, likelyPairs(parent, from));
        }
      }
    }
    checkTotals(relation, selected);
    const named = from.ownFields ? [] : [...from.used, ...conditionsIn(from.where).map(({ field }) => field)];
    for (const name of new Set(named)) {
      if (name === from.stream.idField || from.relationOf(name) || !lacks(theirs, name)) continue;
      warnings.push(`${from.path}: no record of the first page has "${name}". ${suggest(name, namesIn(theirs))}`);
    }
    warnings.push(...(await probeRelations(from)));
  }
  return warnings;
}

/** The related stream's keys, and its own fields that are totalled. */
function probedFields({ from, on, value }: PlannedRelation): string[] {
  const totalled = value.kind === "totals" ? value.aggregate.flatMap((each) => totalledField(each) ?? []) : [];
  return [...on.map(({ related }) => related), ...totalled.filter((field) => !from.relationOf(field))];
}

/**
 * A first page, and those of its records that the stream's filter selects. The read also shows that the credentials
 * allow it. It passes the filter on, since some streams cannot be read without one.
 */
async function sampleOf(planned: PlannedStream, wanted: string[]) {
  const { before: own } = splitFilters(planned, planned.where, [...planned.relations.values()]);
  const fields = [...new Set([...wanted, ...conditionsIn(own).map(({ field }) => planned.headOf(field))])];
  const limit = Math.min(SAMPLE, planned.stream.maxPageSize ?? SAMPLE);
  const { records = [] } = (await planned.stream.read?.({ where: requiredConditions(own), fields, limit })) ?? {};
  return { records, selected: records.filter(compileMayPass(own, planned.ownFields ?? [])) };
}

function checkTotals({ from, value }: PlannedRelation, records: DataRecord[]): void {
  for (const [index, aggregate] of value.kind === "totals" ? value.aggregate.entries() : []) {
    const name = totalledField(aggregate);
    if (name === undefined) continue;
    const column = { name, type: undefined, of: (record: DataRecord) => valueAt(record, name) };
    const tally = tallyOf(aggregate, column, `${from.path}.aggregate.${index}`);
    tally.open();
    for (const record of records) tally.add(0, record);
  }
}
