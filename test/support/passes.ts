/** Reads a source from `cursor` to the end of its pass, and gives the records and the cursor at rest. */
export async function scanPass(source, selection, cursor = source.start(selection), limit = 1000) {
  const records = [];
  for (let pages = 0, page = { cursor }; pages < 1000; pages++) {
    page = await source.scan(selection, page.cursor, limit);
    records.push(...page.records);
    if (page.done) return { records, cursor: page.cursor };
  }
  throw new Error("The pass did not end.");
}

/** Reads one stream of a connection in passes, as a sync does, and keeps the cursor between them. */
export async function follow(link, streamName, { fields = [], limit = 250, ...chosen } = {}) {
  const { source } = await link.stream(streamName, "source");
  const used = [...Object.values(source.defaults), ...fields];
  const selection = { ...source.defaults, where: [], fields: used, ...chosen };
  const reader = {
    source,
    selection,
    cursor: source.start(selection),
    async page() {
      const page = await source.scan(selection, reader.cursor, limit);
      reader.cursor = page.cursor;
      return page;
    },
    async pass() {
      const { records, cursor } = await scanPass(source, selection, reader.cursor, limit);
      reader.cursor = cursor;
      return records;
    },
    lookup: (keys) => source.lookup(selection, keys.map(String)),
  };
  return reader;
}

export const idsOf = (records) => records.map(({ id }) => String(id));

/** An action of a connection with its input parsed, as a proposal holds it. */
export function proposed(link, name, given) {
  const action = link.client.actions[name];
  const input = action.input.parse(given);
  return {
    summary: action.summary(input),
    hazards: action.hazards?.(input) ?? [],
    check: () => action.check(input),
    preview: () => action.preview(input),
    run: (idempotencyKey = "0b1e6c1e-54a7-4d0c-9f55-3f1d2c7a8b90") => action.run(input, { idempotencyKey }),
  };
}
