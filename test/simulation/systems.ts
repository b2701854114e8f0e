// A source and a destination in memory, as connectors. Every request goes through the world's `io`.
import { z } from "zod";
import { digestOf } from "../../src/records/digest.ts";
import { FINGERPRINT, fingerprintOf } from "../../src/records/values.ts";

const SERVER_ERROR = { kind: "unavailable", reason: "unavailable", summary: "HTTP 500." };
const fields = (names) => Object.entries(names).map(([name, type]) => ({ name, type }));

/** `system.onRequest` hears of each request as it is sent. `session` is the same for all those of one open connection. */
const connector = (id, system, stream, actions = () => ({})) => ({
  id,
  title: id,
  config: z.object({}),
  setup: [],
  hasActions: false,
  address: () => id,
  open: (_, host) => {
    const io = (label, asked, effect) => {
      host.countRequest();
      const request = { label, session: host, syncId: host.binding("sender").syncId, ...asked };
      const answer = host.binding("io")(label, () => effect(request), host);
      system.onRequest(request, answer);
      return answer;
    };
    const test = async () => ({ account: id, warnings: [] });
    return { test, actions: actions(io), streams: async () => stream(io, host) };
  },
});

/**
 * `rows` are stored under a row number, which is also their `id` unless they are given another. `version` plays the
 * part of a modified time. A new pass overlaps the last by a few versions.
 */
export function createShop({
  pageSize = 1000,
  lookup = true,
  cursorAfter = true,
  uniqueKeys,
  searchable,
  fingerprints,
} = {}) {
  const rows = new Map();
  let version = 0;
  const shop = {
    rows,
    hasLookup: lookup,
    fingerprintsRead: 0,
    onRequest: () => {},
    /** `silently` changes a row without a new version. */
    put(number, values, silently = false) {
      const usual = { id: number, email: `person${number}@example.test`, name: `Name ${number}`, group: "a" };
      const row = { ...usual, ...rows.get(number), ...values };
      rows.set(number, { ...row, version: silently ? row.version : ++version });
    },
    fill(count, values = () => ({})) {
      for (let number = 1; number <= count; number++) shop.put(number, values(number));
    },
    /** How far a cursor has read. */
    positionOf: (cursor) => Number.parseInt(cursor, 10),
    /** What a read from `cursor` gives, in order. */
    after(cursor, cursorField) {
      const from = shop.positionOf(cursor) - (cursor.endsWith("rest") ? 3 : 0);
      const rest = [];
      for (const [number, row] of rows) {
        const position = cursorField ? row[cursorField] : number;
        if (position > from) rest.push({ position, row });
      }
      return rest.sort((a, b) => a.position - b.position);
    },
  };
  const hashed = ({ fingerprint }, row) => {
    if (!fingerprint) return row;
    const text = JSON.stringify({ ...row, version: fingerprint.withoutCursor ? 0 : row.version });
    return { ...row, [FINGERPRINT]: digestOf(text, fingerprint.seed) };
  };
  const withFingerprints = (plain) => ({
    ...plain,
    async scanFingerprints(selection, cursor, limit) {
      const { records, ...page } = await plain.scan(selection, cursor, limit);
      shop.fingerprintsRead += records.length;
      return { ...page, keys: records.map(({ id }) => String(id)), fingerprints: records.map(fingerprintOf) };
    },
  });
  const source = (io) => (fingerprints ? withFingerprints(plainSource(io)) : plainSource(io));
  const plainSource = (io) => ({
    defaults: { key: "id" },
    searchable,
    incremental: ({ cursorField }) => Boolean(cursorField),
    start: () => "0",
    count: () => io("count", {}, () => rows.size),
    uniqueKeys: uniqueKeys === undefined ? undefined : async () => uniqueKeys,
    scan: (selection, cursor, limit) =>
      io("scan", {}, (request) => {
        const { cursorField, where } = selection;
        const sought = searchable && where.find(({ field, op }) => field === "email" && op === "in")?.value;
        const rest = shop
          .after(cursor, cursorField)
          .filter(({ row }) => !sought || sought.includes(row.email.toLowerCase()));
        const page = rest.slice(0, Math.min(limit, pageSize));
        const done = page.length === rest.length;
        const last = page.at(-1)?.position ?? 0;
        const records = page.map(({ row }) => row);
        if (!sought) request.served = [...records];
        return {
          records: records.map((row) => hashed(selection, row)),
          done,
          cursor: done ? `${Math.max(last, shop.positionOf(cursor))} rest` : String(last),
          cursorAfter: cursorAfter ? (index) => String(page[index].position) : undefined,
        };
      }),
    lookup: lookup
      ? (selection, keys) =>
          io("find", {}, (request) => {
            const wanted = new Set(keys);
            request.served = [...rows.values()].filter(({ id }) => wanted.has(String(id)));
            return { records: request.served.map((row) => hashed(selection, row)) };
          })
      : undefined,
  });
  const texts = { email: "string", name: "string", phone: "string", group: "string" };
  const columns = fields({ id: "number", ...texts, version: "number" });
  shop.connector = connector("shop", shop, (io) => ({ people: { fields: async () => columns, source: source(io) } }));
  return shop;
}

/**
 * Refuses a record named "refused": with `wholeBatch` by turning down its whole batch. One named "poison" makes it
 * answer 500. A contact's `undeletable` does the same to its delete. As at Brevo, a rename lifts an opt-out.
 * With `tellsCreated` an outcome says whether the write made the contact, and with `lists` a sync can name a `list`.
 */
export function createCrm(
  now,
  {
    batch = 100,
    lookup = true,
    renames = true,
    imports = false,
    wholeBatch = false,
    tellsCreated,
    lists,
    matchOn = ["email"],
  } = {},
) {
  const crm = {
    contacts: new Map(),
    written: [],
    removed: [],
    jobs: [],
    onRequest: () => {},
    onWrite: () => {},
    onRemove: () => {},
    onLeave: () => {},
    unlist(match, list) {
      const contact = contacts.get(match);
      if (contact) contacts.set(match, { ...contact, lists: contact.lists?.filter((each) => each !== list) });
    },
  };
  const { contacts } = crm;

  function store(record, request) {
    if (record.values.name === "refused") return { status: "rejected", reason: "invalid_value:name" };
    const renamed = !contacts.has(record.match) && contacts.get(record.renameFrom);
    if (renamed) contacts.delete(record.renameFrom);
    const before = renamed ? { ...renamed, optOuts: undefined } : contacts.get(record.match);
    const optOuts = record.optOuts ?? before?.optOuts;
    contacts.set(record.match, {
      values: { ...before?.values, ...record.values },
      createdAt: before?.createdAt ?? now(),
      optOuts,
      ...(lists && { lists: [...new Set([...(before?.lists ?? []), ...record.join])] }),
    });
    crm.written.push(record.values);
    crm.onWrite(record, request, renamed ? "rename" : before ? "update" : "insert", renamed || before);
    return tellsCreated ? { status: "ok", created: !before } : { status: "ok" };
  }

  function leave(io, list, matches) {
    return io("leave", { matches, list }, (request) =>
      matches.map((match) => {
        crm.onLeave(match, request);
        crm.unlist(match, list);
        return { status: "ok" };
      }),
    );
  }

  function existing(match, { list } = {}) {
    const contact = contacts.get(match) ?? null;
    return contact && list && !contact.lists?.includes(list) ? { ...contact, incomplete: true } : contact;
  }

  const action = (io, touch, act) => ({
    description: "Changes one contact.",
    input: z.object({ email: z.string(), list: z.string().optional() }),
    risk: "low",
    repeat: "always",
    summary: ({ email }) => `Change ${email}`,
    touches: async (input) => [{ stream: "contacts", identity: { match: input.email }, before: {}, ...touch(input) }],
    run: (input) => io("action", {}, () => ({ reply: act(input) })),
  });
  const actions = (io) => ({
    delete_contact: action(
      io,
      () => ({ after: null }),
      ({ email }) => contacts.delete(email),
    ),
    remove_from_list: action(
      io,
      ({ list }) => ({ leave: [list] }),
      ({ email, list }) => crm.unlist(email, list),
    ),
  });

  const destination = (io, host) => ({
    matchOn,
    batch: { records: batch, bytes: 2 ** 20 },
    renames: renames && lookup,
    fields: async () => null,
    ...(lists && {
      options: z.object({ list: z.string().optional() }),
      lists: { of: ({ list }) => (list ? [list] : []), leave: (_, list, matches) => leave(io, list, matches) },
    }),
    lookup: lookup
      ? ({ options }, matches) =>
          io("lookup", { matches }, () => new Map(matches.map((match) => [match, existing(match, options)])))
      : undefined,
    write(_, given) {
      const records = given.map(({ match, json, renameFrom, optOuts, join = [] }) => ({
        match,
        values: JSON.parse(json),
        renameFrom,
        optOuts,
        join,
      }));
      const has = (name) => records.some(({ values }) => values.name === name);
      return io("write", { records }, (request) => {
        if (has("poison")) throw host.error(SERVER_ERROR);
        if (wholeBatch && has("refused"))
          throw host.error({ kind: "refused", reason: "refused", summary: "HTTP 400.", detail: records[0].match });
        if (!imports) return records.map((record) => store(record, request));
        const job = {
          finish: () =>
            Object.assign(job, { outcomes: new Map(records.map((record) => [record.match, store(record, request)])) }),
        };
        host.binding("later")(job.finish);
        return { jobId: String(crm.jobs.push(job) - 1) };
      });
    },
    pollJobs: (_, jobs) =>
      io("pollJobs", {}, () =>
        jobs.map(({ jobId, matches }) => {
          const { outcomes } = crm.jobs[Number(jobId)];
          return outcomes ? matches.map((match) => outcomes.get(match)) : null;
        }),
      ),
    remove: (_, matches) =>
      io("remove", { matches }, (request) => {
        const flawOf = (match) => contacts.get(match)?.undeletable;
        if (matches.some((match) => flawOf(match) === "poison")) throw host.error(SERVER_ERROR);
        return matches.map((match) => {
          if (flawOf(match)) return { status: "rejected", reason: "refused" };
          crm.onRemove(match, request);
          if (contacts.delete(match)) crm.removed.push(match);
          return { status: "ok" };
        });
      }),
  });
  const streams = (io, host) => ({ contacts: { fields: async () => null, destination: destination(io, host) } });
  crm.connector = connector("crm", crm, streams, actions);
  return crm;
}
