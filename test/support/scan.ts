/** Reads one pass of a source from `cursor`, and gives its records and the cursor at rest. */
export async function scanPass(source, selection, cursor = source.start(selection), limit = 1000) {
  const records = [];
  for (let page = { cursor, done: false }; ; ) {
    page = await source.scan(selection, page.cursor, limit);
    records.push(...page.records);
    if (page.done) return { records, cursor: page.cursor };
  }
}
