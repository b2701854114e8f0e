import { OperationError, suggest } from "../../errors.ts";
import type { Client, Connector, Host, Stream } from "../contract/connector.ts";
import { memoise } from "../shared/memoise.ts";
import { createActions } from "./actions.ts";
import {
  describe,
  type Listing,
  listColumnNames,
  listRelations,
  queryListing,
  type Relation,
  withHidden,
} from "./catalog.ts";
import { fieldOf } from "./columns.ts";
import { addressOf, type Config, config } from "./config.ts";
import { type Database, openDatabase } from "./database.ts";
import { defineQuery, namedQueries } from "./define-query.ts";
import { createDestination, newTable } from "./destination.ts";
import { eraseRows, planErasure } from "./erase-person.ts";
import { findPerson } from "./find-person.ts";
import { hyperdriveTarget } from "./hyperdrive.ts";
import type { FindRelation } from "./join-plan.ts";
import { PAGE_BYTES, pageReader } from "./pages.ts";
import { policiesOf } from "./policies.ts";
import { createQueries, keyedRead } from "./queries.ts";
import { read } from "./read.ts";
import { createSource } from "./source.ts";
import { testConnection } from "./test-connection.ts";

export const postgres: Connector<Config> = {
  id: "postgres",
  title: "Postgres",
  config,
  setup: [
    "Create a database user for Countersign, and grant it SELECT on only the tables that it may read.",
    "To sync into a table or to propose changes to it, also grant INSERT, UPDATE or DELETE on it.",
    "To let a sync create its own table, grant CREATE on a schema.",
    "Give the connection string. For Supabase, Amazon RDS or another private certificate authority, " +
      "run countersign deploy --database NAME --ca FILE instead, and give NAME as the Hyperdrive binding.",
  ],
  hasActions: true,
  runSlots: 4,
  pageBytes: PAGE_BYTES,
  omitsHiddenColumns: true,
  namedQueries,
  address: addressOf,
  definitions: ({ queries = {} }) =>
    Object.fromEntries(Object.entries(queries).map(([name, sql]) => [`source:${name}`, sql])),
  hyperdrive: hyperdriveTarget,
  open,
};

function open(settings: Config, host: Host): Client {
  const database = openDatabase(settings, host);
  const queries = Object.entries(settings.queries ?? {}).map(([name, sql]) => queryListing(name, sql));
  const hiding = (listing: Listing): Listing => ({
    ...listing,
    hides: (column) => host.hides(listing.name, column, listing.derived),
  });
  // A table that is later given a query's name does not take its place.
  const listings = memoise(
    async () => new Map([...(await listRelations(database)), ...queries].map((each) => [each.name, hiding(each)])),
  );
  async function tableNamed(name: string): Promise<Relation> {
    const tables = [...(await listings()).values()].filter(({ kind }) => kind === "table");
    const table = tables.find((each) => each.name === name);
    if (table) return describe(database, table);
    const names = tables.map((each) => each.name);
    throw new OperationError("invalid_input", `input.table: there is no table "${name}".`, suggest(name, names));
  }
  const tables = memoise(
    async () => new Map([...(await listings())].map(([name, listing]) => [name, tableOf(database, host, listing)])),
  );
  const tableFor = async (stream: string) => (await tables()).get(stream) as Table;
  const find: FindRelation = async (stream) => {
    const { relation, policies } = await tableFor(stream);
    await policies.requireRows();
    return relation();
  };
  const relationOf = async (oid: string) =>
    [...(await tables()).values()].find(({ listing }) => listing.oid === oid)?.relation();
  return {
    test: async () => testConnection(database, host, settings, await listRelations(database), queries),
    streams: async () =>
      Object.fromEntries([...(await tables())].map(([name, table]) => [name, streamOf(database, table, find)])),
    queries: createQueries(database, async (stream) => (await tableFor(stream)).relation(), find),
    newStream: (name) => newTable(database, name),
    columns: async () => listColumnNames(database, [...(await listings()).values()]),
    people: {
      async find(person, search) {
        const relations = new Map([...(await tables())].map(([name, { relation }]) => [name, relation]));
        await findPerson(database, relations, person, search);
      },
      plan: async (person, stream, records) =>
        planErasure(database, await (await tableFor(stream)).relation(), person, records, relationOf),
      erase: async (step) => eraseRows(database, await (await tableFor(step.stream)).relation(), step),
    },
    actions: {
      ...createActions(database, host, tableNamed),
      [namedQueries.action]: defineQuery(settings.queries ?? {}, listings),
    },
    close: database.close,
  };
}

type Table = ReturnType<typeof tableOf>;

function tableOf(database: Database, host: Host, listing: Listing) {
  const relation = memoise<Relation>(() => describe(database, listing));
  return { listing, relation, policies: policiesOf(database, host, relation) };
}

function streamOf(database: Database, { listing, relation, policies }: Table, find: FindRelation): Stream {
  const whole = async () => withHidden(await relation());
  const readPage = pageReader(database);
  const { kind, primaryKey } = listing;
  return {
    description: listing.description ?? (kind === "table" ? undefined : kind === "view" ? "A view" : "A named query"),
    idField: primaryKey.length === 1 ? primaryKey[0] : "id",
    derived: listing.derived,
    maxPageSize: 5000,
    fields: async () => (await whole()).columns.map(fieldOf),
    async read(request) {
      const page = await read(readPage, find, await relation(), request);
      await policies.requireRows();
      return page;
    },
    keyedRead: async (field, type) => keyedRead(await relation(), field, type),
    source: createSource(database, listing, relation, policies, find),
    destination: listing.writable ? createDestination(database, listing, whole) : undefined,
  };
}
