// A source and a destination in memory, as connectors. Every request goes through the world's `io`.
import { z } from "zod";

const SERVER_ERROR = { kind: "unavailable", reason: "unavailable", summary: "HTTP 500." };
const fields = (names) => Object.entries(names).map(([name, type]) => ({ name, type }));
const connector = (id, stream) => ({
  id,
  title: id,
  config: z.object({}),
  setup: [],
  hasActions: false,
  address: () => id,
  open: (_, host) => {
    const io = (label, effect) => {
      host.countRequest();
      return host.binding("io")(label, effect, host);
    };
    return { test: async () => ({ account: id, warnings: [] }), actions: {}, streams: async () => stream(io, host) };
  },
});

/** `version` plays the part of a modified time. A new pass overlaps the last by a few versions. */
export function createShop({ pageSize = 1000, lookup = true, cursorAfter = true } = {}) {
  const rows = new Map();
  let version = 0;
  const shop = {
    rows,
    /** `silently` changes a row without a new version. */
    put(id, values, silently = false) {
      const row = { id, email: `person${id}@example.test`, name: `Name ${id}`, group: "a", ...rows.get(id), ...values };
      rows.set(id, { ...row, version: silently ? row.version : ++version });
    },
    fill(count, values = () => ({})) {
      for (let id = 1; id <= count; id++) shop.put(id, values(id));
    },
    /** How far a cursor has read. */
    positionOf: (cursor) => Number.parseInt(cursor, 10),
  };
  const source = (io) => ({
    defaults: { key: "id" },
    incremental: ({ cursorField }) => Boolean(cursorField),
    start: () => "0",
    count: () => io("count", () => rows.size),
    scan: ({ cursorField }, cursor, limit) =>
      io("scan", () => {
        const order = cursorField ?? "id";
        const position = shop.positionOf(cursor);
        const from = cursor.endsWith("rest") ? position - 3 : position;
        const rest = [...rows.values()].filter((row) => row[order] > from).sort((a, b) => a[order] - b[order]);
        const records = rest.slice(0, Math.min(limit, pageSize));
        const done = records.length === rest.length;
        const last = records.at(-1)?.[order] ?? 0;
        const after = cursorAfter ? (index) => String(records[index][order]) : undefined;
        return { records, done, cursor: done ? `${Math.max(last, position)} rest` : String(last), cursorAfter: after };
      }),
    lookup: lookup
      ? (_, keys) => io("find", () => ({ records: keys.flatMap((key) => rows.get(Number(key)) ?? []) }))
      : undefined,
  });
  const columns = fields({ id: "number", email: "string", name: "string", group: "string", version: "number" });
  shop.connector = connector("shop", (io) => ({ people: { fields: async () => columns, source: source(io) } }));
  return shop;
}

/**
 * Refuses a record named "refused": with `wholeBatch` by turning down its whole batch. One named "poison" makes it
 * answer 500. A contact's `undeletable` does the same to its delete. As at Brevo, a rename lifts an opt-out.
 */
export function createCrm(
  now,
  { batch = 100, lookup = true, renames = true, imports = false, wholeBatch = false } = {},
) {
  const crm = { contacts: new Map(), written: [], removed: [], jobs: [], onWrite: () => {}, onRemove: () => {} };
  const { contacts } = crm;

  function store(record) {
    if (record.values.name === "refused") return { status: "rejected", reason: "invalid_value:name" };
    const renamed = !contacts.has(record.match) && contacts.get(record.renameFrom);
    if (renamed) contacts.delete(record.renameFrom);
    const before = renamed ? { ...renamed, optOuts: undefined } : contacts.get(record.match);
    const optOuts = record.optOuts ?? before?.optOuts;
    contacts.set(record.match, {
      values: { ...before?.values, ...record.values },
      createdAt: before?.createdAt ?? now(),
      optOuts,
    });
    crm.written.push(record.values);
    crm.onWrite(record);
    return { status: "ok" };
  }

  const destination = (io, host) => ({
    matchOn: ["email"],
    batch: { records: batch, bytes: 2 ** 20 },
    renames: renames && lookup,
    fields: async () => null,
    lookup: lookup
      ? (_, matches) => io("lookup", () => new Map(matches.map((match) => [match, contacts.get(match) ?? null])))
      : undefined,
    write(_, given) {
      const records = given.map(({ match, json, renameFrom, optOuts }) => ({
        match,
        values: JSON.parse(json),
        renameFrom,
        optOuts,
      }));
      const has = (name) => records.some(({ values }) => values.name === name);
      return io("write", () => {
        if (has("poison")) throw host.error(SERVER_ERROR);
        if (wholeBatch && has("refused"))
          throw host.error({ kind: "refused", reason: "refused", summary: "HTTP 400.", detail: records[0].match });
        if (!imports) return records.map(store);
        const job = {
          finish: () =>
            Object.assign(job, { outcomes: new Map(records.map((record) => [record.match, store(record)])) }),
        };
        host.binding("later")(job.finish);
        return { jobId: String(crm.jobs.push(job) - 1) };
      });
    },
    pollJobs: (_, jobs) =>
      io("pollJobs", () =>
        jobs.map(({ jobId, matches }) => {
          const { outcomes } = crm.jobs[Number(jobId)];
          return outcomes ? matches.map((match) => outcomes.get(match)) : null;
        }),
      ),
    remove: (_, matches) =>
      io("remove", () => {
        const flawOf = (match) => contacts.get(match)?.undeletable;
        if (matches.some((match) => flawOf(match) === "poison")) throw host.error(SERVER_ERROR);
        return matches.map((match) => {
          if (flawOf(match)) return { status: "rejected", reason: "refused" };
          crm.onRemove(match);
          if (contacts.delete(match)) crm.removed.push(match);
          return { status: "ok" };
        });
      }),
  });
  crm.connector = connector("crm", (io, host) => ({
    contacts: { fields: async () => null, destination: destination(io, host) },
  }));
  return crm;
}
