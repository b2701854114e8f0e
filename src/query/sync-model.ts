// A sync's `source`, planned and opened for one slice or call.
import type { OpenConnection } from "../connections/open.ts";
import type { Source } from "../connectors/contract/source.ts";
import { invalidInput } from "../errors.ts";
import { keyName } from "../records/keys.ts";
import { relatedStreams } from "../records/model.ts";
import { checkField } from "../records/names.ts";
import type { FieldType } from "../records/values.ts";
import type { Filter } from "../records/where.ts";
import type { Services } from "../services.ts";
import type { Definition } from "../state/definition.ts";
import { withCompositeKey } from "./composite-key.ts";
import { sourcesOf, withRelations } from "./model-source.ts";
import { usedRelations } from "./placement.ts";
import type { PlannedStream } from "./planned.ts";
import { type PlanContext, planModel } from "./planner.ts";
import { StreamReader } from "./reader.ts";
import { SourceBounds } from "./source-bounds.ts";

export class SyncModel {
  readonly planned: PlannedStream;
  /** The source's connection. Its counts include the related connections', but not the reads of whole streams. */
  readonly connection: OpenConnection;
  /** The fields that the definition names as its key. */
  readonly keyFields: string[];
  readonly #context: PlanContext;
  readonly #bounds: SourceBounds;

  static async open(services: Services, context: PlanContext, { source }: Definition): Promise<SyncModel> {
    return new SyncModel(services, context, source, await planModel(context, source, "source", "source"));
  }

  private constructor(services: Services, context: PlanContext, source: Definition["source"], planned: PlannedStream) {
    this.planned = planned;
    this.keyFields = [source.key ?? []].flat();
    this.#context = context;
    const all = [
      ...new Set([source, ...relatedStreams(source)].map(({ connection }) => context.connection(connection))),
    ];
    const subrequests = () => all.reduce((sum, each) => sum + each.subrequests(), 0);
    this.#bounds = new SourceBounds(services, subrequests);
    this.connection = { ...planned.connection, subrequests: () => subrequests() - this.#bounds.loaded.subrequests };
  }

  /** The field in which each record has its key, if the definition names one. */
  get key(): string | undefined {
    return keyName(this.keyFields) || undefined;
  }

  /** The instant that its relative times are counted from, if it has any. */
  get asOf(): number | undefined {
    const { used, now } = this.#context.clock;
    return used ? now : undefined;
  }

  /** How long it has spent reading whole related streams, which the next slice would have to do again. */
  get loadingMs(): number {
    return this.#bounds.loaded.ms;
  }

  /** `isSaved` says that the filters were checked before. */
  filters(given: Filter[] | undefined, path: string, isSaved: boolean): Filter[] {
    return this.planned.resolve(given ?? [], path, this.#context.clock, isSaved);
  }

  /** Notes a name that the mapping reads. In a template, `size`, `first` and `last` need not be fields. */
  readonly reads = (name: string, path: string, inTemplate?: boolean): void => {
    try {
      if (this.planned.relationOf(name)) this.planned.use(name, path, "value");
      else if (!inTemplate) this.planned.refuseMisplaced(name, path);
    } catch (error) {
      const [, holder] = /^(.+)\.(size|first|last)(\.|$)/s.exec(name) ?? [];
      if (!inTemplate || !holder || this.planned.relations.get(holder)?.value.kind === "totals") throw error;
      this.reads(holder, path, true);
    }
  };

  /** The type of a name that the mapping reads, if that is known. A relation itself is not thereby read whole. */
  readonly typeOf = (name: string, path: string): FieldType | undefined => {
    const { planned } = this;
    const declared = planned.fields?.find((field) => field.name === name)?.type;
    return (
      declared ??
      (planned.relationOf(name) && !planned.relations.has(name) ? planned.use(name, path, "value") : undefined)
    );
  };

  /** Throws unless `key` and `cursorField` are fields of the stream itself. */
  checkOwn(key: string, cursorField: string | undefined): void {
    const named = (this.keyFields.length > 1 ? this.keyFields : [key]).map((field) => [field, "source.key"]);
    for (const [field = "", path = ""] of cursorField ? [...named, [cursorField, "source.cursorField"]] : named) {
      if (this.planned.relationOf(field)) {
        const next = `Name a field of "${this.planned.name}" itself. A relation never multiplies its records.`;
        throw invalidInput(path, `"${field}" belongs to a relation.`, next);
      }
      checkField(field, this.planned.ownFields, path);
    }
  }

  /** Call it once the filters and the mapping have named what they use. `mapped` are the mapping's top-level fields. */
  source(mapped: string[]): Source {
    const { planned, keyFields } = this;
    for (const name of mapped) planned.used.add(name);
    let source = planned.stream.source as Source;
    if (keyFields.length > 1) {
      const heads = keyFields.map((field) => planned.headOf(field));
      const { key = "" } = source.defaults ?? {};
      source = withCompositeKey(source, keyFields, heads, planned.typeOfOwn(key) ? key : (heads[0] as string));
    }
    if (planned.relations.size > 0) source = withRelations(source, new StreamReader(planned, this.#bounds));
    return this.#changesUnseen ? { ...source, incremental: () => false } : source;
  }

  /** Says where reading everything on each run is costly. */
  warnings(): string[] {
    const metered = this.#changesUnseen ? sourcesOf(this.planned).filter(({ source }) => source.fullPassHours) : [];
    return [...new Set(metered.map(({ label }) => label))].map(
      (label) =>
        `Each run may read all of ${label}, whose provider limits how much an account reads. Run the sync no more often than you need.`,
    );
  }

  /** Related rows and the clock change a record without changing its timestamp. */
  get #changesUnseen(): boolean {
    return this.asOf !== undefined || usedRelations(this.planned).length > 0;
  }
}
