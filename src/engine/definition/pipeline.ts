import { type OpenConnection, withConnections } from "../../connections/open.ts";
import type { Destination, Target } from "../../connectors/contract/destination.ts";
import type { Selection, Source } from "../../connectors/contract/source.ts";
import { OperationError } from "../../errors.ts";
import { QueryClock } from "../../query/clock.ts";
import { SyncModel } from "../../query/sync-model.ts";
import { hasField } from "../../records/names.ts";
import type { Field } from "../../records/values.ts";
import { conditionsIn } from "../../records/where.ts";
import type { Services } from "../../services.ts";
import { type Connection, versionOf } from "../../state/connections.ts";
import { connectionsOf, type Definition } from "../../state/definition.ts";
import type { Revision } from "../../state/schema/syncs.ts";
import { compileMapping, type Mapper } from "../mapping/compile.ts";
import { PageMeter } from "../source/page-meter.ts";
import { findDestination, resolveDestination, type Setup } from "./destination.ts";
import { type Settings, settingsOf } from "./settings.ts";

/** Both ends of a revision and the mapping between them, open for one request or slice. */
export interface Pipeline {
  /** Its definition has the fields that `*` stands for, and its lists by id. */
  revision: Resolved;
  setup: Setup;
  settings: Settings;
  from: OpenConnection;
  to: OpenConnection;
  model: SyncModel;
  /** The model as one stream. */
  source: Source;
  sourceFields: Field[] | null;
  destination: Destination;
  destinationFields: Field[] | null;
  target: Target;
  mapper: Mapper;
  meter: PageMeter;
  /** The destination's fields that carry an opt-out. */
  optOutFields: string[];
  /** The lists that the sync puts its records on. */
  lists: string[];
  /** What each scope reads, in the order in which scopes are read. */
  selections: Map<string, Selection>;
  /** What a ledger must be about to be of use here. */
  ledgerId: string;
}

type Resolved = Pick<
  Revision,
  "definition" | "key" | "cursorField" | "matchOn" | "matchFields" | "since" | "keepsSpelling"
>;

export interface Blueprint extends Partial<Resolved>, Pick<Revision, "approvedPlan" | "resolution"> {
  id?: string;
  definition: Definition;
  /** It is opened for a run that the schedule started. */
  scheduled?: boolean;
  /** For a live revision: columns that were hidden after this time are still read and written. */
  hiddenAsOf?: number;
  /** The instant that relative times are counted from. By default it is the present. */
  asOf?: number;
}

type Ends = [source: Connection, destination: Connection, ...related: Connection[]];

export function endsOf(definition: Definition, connections: Connection[]): Ends {
  const named = (name: string) => {
    const connection = connections.find((each) => each.name === name);
    if (connection) return connection;
    throw new OperationError("not_found", `The connection "${name}" no longer exists.`, "Save the sync with another.");
  };
  return connectionsOf(definition).map(named) as Ends;
}

/** Opens both ends, uses them, and closes them whatever happens. What the blueprint leaves open gets its default. */
export async function withPipeline<T>(
  services: Services,
  connections: Connection[],
  blueprint: Blueprint,
  syncCreatedAt: number,
  use: (pipeline: Pipeline) => Promise<T>,
): Promise<T> {
  const { source, destination } = blueprint.definition;
  const [read, written, ...related] = endsOf(blueprint.definition, connections);
  const clock = new QueryClock(blueprint.asOf ?? services.now(), blueprint.definition.timezone);
  const run = async (connection: (name: string) => OpenConnection, to: OpenConnection) => {
    const model = SyncModel.open(services, { connection, clock }, blueprint.definition);
    const pipeline = await assemble(model, to, blueprint, syncCreatedAt);
    const { key, matchOn } = pipeline.revision;
    const accounts = [
      `${read.id}.${read.generation}`,
      `${written.id}.${versionOf(written, `destination:${destination.stream}`)}`,
    ];
    // A bulk change that is approved again starts afresh, unless that would send its events again.
    const occasion = pipeline.settings.once && !pipeline.settings.appends ? [blueprint.id] : [];
    const sizes = { pageBytes: pipeline.from.connector.pageBytes, batchRecords: pipeline.destination.batch.records };
    const meter = new PageMeter(pipeline.mapper, services.reservation, sizes);
    return use({
      ...pipeline,
      meter,
      mapper: meter.mapper,
      ledgerId: JSON.stringify([...accounts, source.stream, destination.stream, key, matchOn, ...occasion]),
    });
  };
  const options = { hiddenAsOf: blueprint.hiddenAsOf };
  const withTarget = (source: (name: string) => OpenConnection) =>
    withConnections(services, [written], (target) => run(source, target(written.name)), options);
  return withConnections(services, [read, ...related], withTarget, options);
}

async function assemble(
  opening: Promise<SyncModel>,
  to: OpenConnection,
  blueprint: Blueprint,
  syncCreatedAt: number,
): Promise<Omit<Pipeline, "ledgerId" | "meter">> {
  const { definition, since } = blueprint;
  const settings = settingsOf(definition);
  const [model, found] = await Promise.all([opening, findDestination(to, blueprint)]);
  const { stream, fields: sourceFields } = model.planned;
  const source = stream.source as Source;

  const idField =
    stream.idField && (!sourceFields || hasField(stream.idField, sourceFields)) ? stream.idField : undefined;
  // A saved revision names its key, and keeps what it resolved then, even if a default has changed since.
  const { key, cursorField, keepsSpelling } = blueprint.key
    ? blueprint
    : {
        key: model.key ?? source.defaults?.key ?? idField,
        cursorField: definition.source.cursorField ?? source.defaults?.cursorField,
        keepsSpelling: source.respells,
      };
  if (!key) throw missing("source.key", "the field that identifies a source record");
  const keyFields = model.keyFields.length > 1 ? model.keyFields : [key];
  const shape = { fields: model.planned.ownFields, key: keyFields, typeOf: model.typeOf };
  const resolved = await resolveDestination(found, shape);
  const { destination, fields: destinationFields, matchOn, matchFields, options, setup } = resolved;

  const spelling = source.respells ? (keepsSpelling ? "written" : "written_on_request") : undefined;
  const sides = { source: sourceFields, destination: destinationFields, timezone: settings.timezone, matchOn };
  const { optOutsIn } = destination;
  const mapper = await compileMapping(resolved.definition.mapping, {
    ...sides,
    matchFields,
    spelling,
    optOutsIn,
    reads: model.reads,
  });

  const topLevel = (path: string) =>
    (path === key && keyFields.length > 1) || sourceFields?.some(({ name }) => name === path)
      ? path
      : (path.split(".")[0] as string);
  const selections = new Map<string, Selection>();
  const isSaved = blueprint.key !== undefined;
  const common = model.filters(definition.source.where, "source.where", isSaved);
  for (const [scope, part] of Object.entries(settings.scopes)) {
    const where = [...common, ...model.filters(part.where, `scopes.${scope}.where`, isSaved)];
    const tested = conditionsIn(where).map(({ field }) => field);
    const named = [key, ...(cursorField ? [cursorField] : []), ...tested].map(topLevel);
    selections.set(scope, {
      key,
      cursorField,
      where,
      since,
      timezone: definition.timezone,
      scheduled: blueprint.scheduled,
      fields: [...new Set([...named, ...mapper.sourceFields])],
      asWritten: spelling && mapper.writtenFields.filter((name) => !named.includes(name)),
    });
  }
  const revision = { definition: resolved.definition, key, cursorField, matchOn, matchFields, since, keepsSpelling };
  const target = {
    matchOn,
    matchFields,
    missing: resolved.missing,
    options,
    fields: mapper.targetFields,
    paths: mapper.targetPaths,
    alwaysWritten: mapper.alwaysWritten,
    updatesOnly: settings.mode === "update_only",
    syncCreatedAt,
    timezone: definition.timezone,
  };
  const optOutFields = (destinationFields ?? []).filter(({ optOut }) => optOut).map(({ name }) => name);
  const lists = destination.lists?.of(options) ?? [];
  return {
    revision,
    setup,
    lists,
    settings,
    from: model.connection,
    to,
    model,
    source: model.source(mapper.sourceFields),
    sourceFields,
    destination,
    destinationFields,
    target,
    mapper,
    optOutFields,
    selections,
  };
}

function missing(path: string, meaning: string): OperationError {
  return new OperationError("invalid_input", `${path}: this stream has no default for it.`, `Name ${meaning}.`);
}
