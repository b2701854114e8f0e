import type { Selection, Source } from "../connectors/contract/source.ts";
import { joinKey, keyName } from "../records/keys.ts";
import type { DataRecord } from "../records/values.ts";

/**
 * Gives each record of `base` one field that holds its key of several. A source that cannot take such a key is paged by
 * `pagingKey`, and has no lookup.
 */
export function withCompositeKey(base: Source, keyFields: string[], heads: string[], pagingKey: string): Source {
  const name = keyName(keyFields);
  const isNative = base.compositeKeys === true;
  const key = isNative ? (keyFields[0] as string) : pagingKey;
  const inner = (selection: Selection): Selection => ({
    ...selection,
    key,
    ...(isNative && { keyFields }),
    fields: [...new Set([key, ...heads, ...selection.fields.filter((field) => field !== selection.key)])],
    asWritten: selection.asWritten?.filter((field) => !heads.includes(field)),
  });
  function keyed<Page extends { records: DataRecord[] }>(page: Page): Page {
    for (const record of page.records) record[name] = joinKey(record, keyFields);
    return page;
  }
  const { check, count, lookup, uniqueKeys } = base;
  return {
    ...base,
    scanFingerprints: undefined,
    incremental: (selection) => base.incremental(inner(selection)),
    start: (selection) => base.start(inner(selection)),
    scan: async (selection, cursor, limit) => keyed(await base.scan(inner(selection), cursor, limit)),
    check: check && ((selection) => check(inner(selection))),
    count: count && ((selection) => count(inner(selection))),
    uniqueKeys: async (selection) => keyFields.includes(key) && (await uniqueKeys?.(inner(selection))) === true,
    lookup: isNative && lookup ? async (selection, keys) => keyed(await lookup(inner(selection), keys)) : undefined,
  };
}
