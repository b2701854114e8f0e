// The formats of a sync's object. Each migration runs once, in order, and a released one never changes.

type Exec = <Row extends SqlStorageValue[]>(query: string, ...values: SqlStorageValue[]) => Row[];

function createTables(exec: Exec): void {
  exec(`create table ledger (
      key primary key, match text, digest integer not null, ordinal integer not null, sequence integer not null,
      state integer not null default 0, doubt integer not null default 0, fresh integer not null default 0,
      reason text, placed text
    ) without rowid;
    create index ledger_unsettled on ledger (state, key) where state <> 0;
    create index ledger_doubted on ledger (key) where doubt <> 0;
    create table flights (
      id integer primary key, delivered integer not null default 0, ticket text, sent_at integer not null, items text not null
    );
    create table seen (part integer primary key, bits blob not null);`);
}

/** Gives a state or a column to everything that the first format told by a sentinel. No delivered row is rewritten. */
function nameRowStates(exec: Exec): void {
  exec(`drop index ledger_unsettled;
    alter table ledger rename column doubt to unconfirmed_since;
    alter table ledger rename column fresh to never_confirmed;
    alter table ledger rename column placed to destination_keys;
    alter table ledger add column repeated integer not null default 0;
    alter table ledger add column kind integer not null default 0;
    alter table ledger add column origin integer not null default 0;
    alter table ledger add column route integer not null default 0;
    alter table ledger add column other_key;
    update ledger set
      repeated = unconfirmed_since < 0,
      unconfirmed_since = abs(unconfirmed_since),
      kind = substr(key, 1, 1) = char(1),
      origin = iif(reason = 'left_alone', 2, 0),
      route = case when reason = 'again' then 1 when reason in ('keeps_failing', 'delete_keeps_failing') then 2 else 0 end,
      state = case
        when key = '' then 9
        when state = 0 and digest = 0 then 7
        when state = 2 and digest = 0 then 10
        when state = 1 and substr(key, 1, 1) = char(1) then 3
        when state = 5 and reason = 'claimed' then 6
        else state end,
      reason = case when reason in ('left_alone', 'again', 'claimed') then null else reason end
    where state <> 0 or digest = 0 or unconfirmed_since <> 0;
    create index ledger_states on ledger (state, key) where state not in (0, 7);
    alter table flights rename to pending_writes;
    alter table pending_writes rename column ticket to job_id;
    alter table pending_writes add column kind text not null default 'upsert';
    create table receipts (run_id text not null, made_at integer not null, items text not null);`);
}

type FirstItem = [string | number, string, number, number, number, string, Record<string, unknown>?];

/** A superseded record used to wait inside its winner's request, and the counters were not saved with a request. */
function splitOpenWrites(exec: Exec): void {
  for (const [id, text] of exec<[number, string]>("select id, items from pending_writes where not delivered")) {
    const items: FirstItem[] = JSON.parse(text);
    const sent = items.filter((item) => item[5] !== "skipped");
    for (const item of sent) {
      if (item[6]) item[6] = { orphans: item[6].twins, requeue: item[6].wake, reason: item[6].reason };
    }
    exec("update pending_writes set items = ? where id = ?", JSON.stringify(sent), id);
    exec(
      `insert into ledger (key, match, digest, ordinal, sequence, state, never_confirmed)
       select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, 8, 1 from json_each(?) where value ->> 5 = 'skipped'
       on conflict do update set digest = excluded.digest, sequence = excluded.sequence, state = 1`,
      text,
    );
    exec(
      `update state set value = json_set(value,
         '$.nextOrdinal', max(value ->> '$.nextOrdinal', (select coalesce(max(item.value ->> 3) + 1, 0) from json_each(?1) as item)),
         '$.nextSequence', max(value ->> '$.nextSequence', (select coalesce(max(item.value ->> 4) + 1, 0) from json_each(?1) as item)))`,
      text,
    );
  }
}

/** A run under way goes on from its scan, since every later phase can be repeated. */
function nameRunPhase(exec: Exec): void {
  const state = JSON.parse(exec<[string]>("select value from state")[0]?.[0] as string);
  if (state.pass) state.pass.read = state.run?.read ?? 0;
  if (state.run) {
    const { begun, finished, ahead, searches: _, failures, crashes, waits, careful, plan, ...run } = state.run;
    const scopesDone = (finished as string[]).flatMap((step) => /^scope:(.*)/.exec(step)?.[1] ?? []);
    // Only a draft's plan has read a scope that has no cursor yet.
    const kind = plan?.versions.length === 0 ? "deletes" : plan?.versions[0][1] === null ? "draft" : "window";
    state.run = {
      ...run,
      plan: plan && { ...plan, kind, writes: 0 },
      phase: begun ? { name: "scanning", scopesDone, ahead } : { name: "starting" },
      attempts: { failures, crashes, waits, isolating: careful === true },
    };
  }
  exec("update state set value = ?", JSON.stringify(state));
}

/** A row from before has no marks and no time of its first write, which the diff takes to mean that they are not known. */
function trackOwnership(exec: Exec): void {
  exec(`alter table ledger add column first_sent_at integer;
    alter table ledger add column left_at integer;
    alter table ledger add column marks text;
    alter table ledger add column membership integer not null default 0;
    alter table ledger add column guarded text;
    update ledger set route = 3 where state not in (0, 7) and state in (2, 10) and route = 0;
    update ledger set left_at = 0 where state not in (0, 7) and state in (3, 4, 5, 6, 10);
    create index ledger_leaving on ledger (key) where membership in (2, 3, 6);`);
  for (const [id, text] of exec<[number, string]>(
    "select id, items from pending_writes where not delivered and kind = 'upsert'",
  )) {
    const items = (JSON.parse(text) as (unknown[] | null)[]).map(
      (item) => item && [...item.slice(0, 6), null, null, ...item.slice(6)],
    );
    exec("update pending_writes set items = ? where id = ?", JSON.stringify(items), id);
  }
  const { deletes = [], ...state } = JSON.parse(exec<[string]>("select value from state")[0]?.[0] as string);
  state.activity = (deletes as [number, number][]).map(([hour, count]) => [hour, { deletes: count, removed: count }]);
  if (state.fullPassAt !== undefined) state.loadedAt = 0;
  if (state.run) state.run.counts.leave = 0;
  exec("update state set value = ?", JSON.stringify(state));
}

/** The table gets these indexes only once it has few rows for them to cover. */
export const END_OF_PACKING = `update ledger_layout set packed_to = null;
  create index ledger_matches on ledger (match);
  create index ledger_moved on ledger (key) where destination_keys <> '[]';`;

/**
 * Delivered writes used to wait in a journal, and a write's records were tuples. `packed_to` is the key up to which the table's plain rows have moved to
 * pages, and is null once all have.
 */
function addPages(exec: Exec): void {
  exec(`insert into ledger (key, match, digest, ordinal, sequence)
      select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4
      from pending_writes, jsonb_each(items) where delivered order by 1
      on conflict do update set match = excluded.match, digest = excluded.digest, sequence = excluded.sequence,
        state = 0, never_confirmed = 0, reason = null, destination_keys = null, route = 0, left_at = null;
    delete from pending_writes where delivered;
    alter table pending_writes drop column delivered;
    create table ledger_pages (
      id integer primary key, count integer not null, oldest integer not null, newest integer not null,
      slots blob not null, text text not null
    );
    create table ledger_index (id integer primary key, entries blob not null);
    create table ledger_layout (catalog text not null, packed_to);
    insert into ledger_layout values ('{"runs":[],"indexedTo":0,"highestKey":0}', 0);
    alter table pending_writes add column numbers blob;`);
  for (const [id, text] of exec<[number, string]>("select id, items from pending_writes where kind = 'upsert'")) {
    const items: (unknown[] | null)[] = JSON.parse(text);
    const columns = [
      items.map((item) => item?.[0] ?? null),
      items.map((item) => item?.[1] ?? ""),
      items.map((item, position) => [position, item?.[5], item?.[6], item?.[7], item?.[8]]),
    ];
    const numbers = new Float64Array(items.flatMap((item) => [item?.[2], item?.[3], item?.[4], 0] as number[]));
    exec("update pending_writes set items = ?, numbers = ? where id = ?", JSON.stringify(columns), numbers.buffer, id);
  }
  if (exec("select 1 from ledger limit 1").length === 0) exec(END_OF_PACKING);
}

function addKeptValues(exec: Exec): void {
  exec(`create table kept_values (
    id integer primary key, pack integer not null, set_id text not null, expires_at integer not null, sealed blob not null
  )`);
}

export const migrations: ((exec: Exec) => void)[] = [
  createTables,
  nameRowStates,
  splitOpenWrites,
  nameRunPhase,
  trackOwnership,
  addPages,
  addKeptValues,
];
