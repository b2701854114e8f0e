import { createHash } from "node:crypto";
import { z } from "zod";
import type { Action } from "../connectors/contract/action.ts";
import type { Client, Connector, Host, Stream } from "../connectors/contract/connector.ts";
import { ERASE_PERSON } from "../connectors/contract/people.ts";
import { ProviderError } from "../connectors/contract/provider-error.ts";
import { createHttp } from "../connectors/shared/http-client.ts";
import { skipRedundantTakes } from "../connectors/shared/rate-limiter.ts";
import { OperationError, suggest } from "../errors.ts";
import { looksLikeSql } from "../records/guesses.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { connectionObject } from "./client.ts";
import { hiddenBy } from "./hidden-columns.ts";
import { OVERRIDE_QUERIES, overriddenAt } from "./overridden.ts";
import { erasePersonAction } from "./person-erasure.ts";
import { DEFAULT_RUN_SLOTS } from "./run-slots.ts";
import { visibleAction } from "./visible-actions.ts";
import { visibleDestination, visibleStreams } from "./visible-streams.ts";

/** A connection, ready for use during one request or slice. */
export interface OpenConnection {
  name: string;
  connector: Connector;
  client: Client;
  now(): number;
  /** Provider requests made so far. */
  requests(): number;
  /** Those of them that may have changed something: all but HTTP GETs. */
  writes(): number;
  /** Provider requests, and the calls to the connection's object and to D1 that they took. */
  subrequests(): number;
  recallOptOuts: Host["recallOptOuts"];
  /** An action of the client with the hidden columns masked in what it reads. */
  visible(action: Action): Action;
  /** The streams, without their hidden columns. */
  streams(): Promise<Record<string, Stream>>;
  /** The client's `newStream`, which here refuses a column that would be hidden. */
  newStream: Client["newStream"];
  /** Throws `invalid_input`, naming `path` and the nearest stream, if there is none that has `ability`. */
  stream(name: string, ability?: "read" | "source" | "destination", path?: string): Promise<Stream>;
  close(): Promise<void>;
}

export interface OpenOptions {
  /** How often the HTTP client tries a throttled or safe request again. */
  retries?: number;
  /** Only the columns that were hidden before this time are left out. For a live revision, and for the page of columns. */
  hiddenAsOf?: number;
}

export function connectorOf(services: Services, id: string): Connector {
  const connector = services.connectors.find((each) => each.id === id);
  if (connector) return connector;
  const ids = services.connectors.map((each) => each.id);
  throw new OperationError("invalid_input", `connector: there is no connector "${id}".`, suggest(id, ids));
}

export function runSlotsOf(services: Services, connection: Pick<Connection, "connector" | "runSlots">): number {
  return connection.runSlots ?? connectorOf(services, connection.connector).runSlots ?? DEFAULT_RUN_SLOTS;
}

export function actionOf(provider: OpenConnection, name: string): Action {
  const { name: connection, client, visible } = provider;
  if (name === ERASE_PERSON && client.people) return erasePersonAction(provider, client.people);
  const { actions } = client;
  const action = Object.hasOwn(actions, name) && actions[name];
  if (action) return visible(action);
  const next = suggest(name, Object.keys(actions));
  throw new OperationError("invalid_input", `action: connection "${connection}" has no action "${name}".`, next);
}

/** The config fields that a connector marks as secret. */
export function secretFields(connector: Connector): string[] {
  const shape: Record<string, z.ZodType> = connector.config instanceof z.ZodObject ? connector.config.shape : {};
  const marked = (schema: z.ZodType): boolean =>
    schema.meta()?.secret === true || (schema instanceof z.ZodOptional && marked(schema.unwrap() as z.ZodType));
  return Object.entries(shape).flatMap(([name, schema]) => (marked(schema) ? [name] : []));
}

export async function openConfig(services: Services, connection: Connection): Promise<unknown> {
  return JSON.parse(await services.sealer.open(connection.sealedConfig, connection.id));
}

export async function openConnection(
  services: Services,
  connection: Connection,
  options?: OpenOptions,
): Promise<OpenConnection> {
  const config = await openConfig(services, connection);
  return openWithConfig(services, connection, config, options, overriddenAt(services, connection.name));
}

export async function withConnection<T>(
  services: Services,
  connection: Connection,
  use: (provider: OpenConnection) => Promise<T>,
  options?: OpenOptions,
): Promise<T> {
  const provider = await openConnection(services, connection, options);
  try {
    return await use(provider);
  } finally {
    await provider.close();
  }
}

/** Opens each of `connections` once. `use` gets them by name, and they are closed whatever happens. */
export async function withConnections<T>(
  services: Services,
  connections: Connection[],
  use: (named: (name: string) => OpenConnection) => Promise<T>,
  options?: OpenOptions,
): Promise<T> {
  const all = await Promise.all([...new Set(connections)].map((each) => openConnection(services, each, options)));
  try {
    return await use((name) => all.find((each) => each.name === name) as OpenConnection);
  } finally {
    await Promise.allSettled(all.map((each) => each.close()));
  }
}

/** Opens a config that need not be stored yet. One that is not stored has had no proposals. */
export function openWithConfig(
  services: Services,
  connection: Pick<Connection, "id" | "name" | "connector"> & Partial<Pick<Connection, "columnChoices">>,
  config: unknown,
  { retries = 2, hiddenAsOf }: OpenOptions = {},
  overridden: Host["overridden"] = async () => new Map(),
): OpenConnection {
  const { name, columnChoices = [] } = connection;
  const hides = hiddenBy(columnChoices, hiddenAsOf);
  const connector = connectorOf(services, connection.connector);
  let objectCalls = 0;
  const object = () => {
    objectCalls++;
    return connectionObject(services, connection.id);
  };
  const limiter = skipRedundantTakes(
    { take: (bucket, limit) => object().take(bucket, limit), block: (bucket, ms) => object().block(bucket, ms) },
    services.now,
  );
  const redact = redactor(connector, config);
  const contextOf = (memory: string) =>
    `${connection.id}:${memory}:${createHash("sha256").update(JSON.stringify(config)).digest("hex")}`;
  let requests = 0;
  let gets = 0;
  let queries = 0;

  const host: Host = {
    connection: name,
    local: services.local,
    now: services.now,
    hides,
    error: (fault) => new ProviderError(name, { ...fault, detail: fault.detail && redact(fault.detail) }),
    binding: (binding) => Reflect.get(services.env, binding),
    countRequest: () => void requests++,
    http: (profile) =>
      createHttp(profile, {
        ...services,
        connection: name,
        retries,
        redact,
        limiter,
        fetch: (url, init) => {
          requests++;
          if (init.method === "GET") gets++;
          return services.fetch(url, init);
        },
      }),
    recallOptOuts: async (addresses) => (addresses.length > 0 ? object().recallOptOuts(addresses) : new Map()),
    noteOptOuts: async (optOuts, how) => (optOuts.size > 0 ? object().noteOptOuts(optOuts, how) : undefined),
    overridden(stream, matchOn, matches) {
      if (matches.length > 0) queries += OVERRIDE_QUERIES;
      return overridden(stream, matchOn, matches);
    },
    newRecords: {
      recall: (values) => object().recallNewRecords(values),
      begin: (recalled) => object().beginNewRecords(recalled),
      end: (ids) => object().endNewRecords(ids),
    },
    async recall(memory) {
      const sealed = await object().recall(memory);
      const text = sealed && (await services.sealer.open(sealed, contextOf(memory)).catch(() => undefined));
      return text ? JSON.parse(text) : undefined;
    },
    async remember(memory, load, renew) {
      const cached = renew ? undefined : await host.recall<never>(memory);
      if (cached !== undefined) return cached;
      const { value, ttlMs } = await load();
      await object().remember(memory, await services.sealer.seal(JSON.stringify(value), contextOf(memory)), ttlMs);
      return value;
    },
  };

  const client = connector.open(connector.config.parse(config), host);
  const { newStream } = client;
  let listed: Promise<Record<string, Stream>> | undefined;
  const streams = () => {
    listed ??= client.streams().then((all) => visibleStreams(connector, all, hides));
    return listed;
  };
  return {
    name,
    connector,
    client,
    now: services.now,
    requests: () => requests,
    subrequests: () => requests + objectCalls + queries,
    writes: () => requests - gets,
    recallOptOuts: host.recallOptOuts,
    visible: (action) =>
      connector.omitsHiddenColumns
        ? action
        : visibleAction(
            action,
            hides,
            columnChoices.map(({ column }) => column),
          ),
    streams,
    newStream: newStream && ((stream) => visibleDestination(newStream(stream), (column) => hides(stream, column))),
    async stream(wanted, ability, path = "stream") {
      const able = Object.entries(await streams()).filter(([, stream]) => !ability || stream[ability]);
      const found = able.find(([streamName]) => streamName === wanted);
      if (found) return found[1];
      const use = { read: " to read", source: " to sync from", destination: " to sync to", any: "" }[ability ?? "any"];
      const next = suggest(
        wanted,
        able.map(([streamName]) => streamName),
      );
      if (looksLikeSql(wanted)) {
        const way = 'Filter one with "where". To join or total streams, use data.query.';
        throw new OperationError("invalid_input", `${path}: this is SQL, and not a stream's name.`, `${way} ${next}`);
      }
      throw new OperationError("invalid_input", `${path}: connection "${name}" has no stream "${wanted}"${use}.`, next);
    },
    close: async () => client.close?.(),
  };
}

/** Providers sometimes quote the key that they refuse. */
function redactor(connector: Connector, config: unknown): (text: string) => string {
  const strings = (value: unknown): string[] =>
    typeof value === "string" ? [value, ...value.split(" ")] : Object.values(value ?? {}).flatMap(strings);
  return (text) =>
    secretFields(connector)
      .flatMap((name) => strings((config as Record<string, unknown>)[name]))
      .filter((secret) => secret.length >= 8)
      .reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text);
}
