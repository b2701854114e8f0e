import type { Outline } from "../../connections/outline.ts";
import type { Field } from "../../records/values.ts";
import { relatedModel, type Working, type WorkingModel, type WorkingTotal } from "./working.ts";

/** What the connections of a definition offer. Whatever could not be asked is unknown, and can still be typed. */
export class Outlines {
  readonly #byConnection: Map<string, Outline>;

  constructor(byConnection = new Map<string, Outline>()) {
    this.#byConnection = byConnection;
  }

  streams(connection: string, ability: Outline["streams"][number]["can"][number]): string[] | undefined {
    return this.#byConnection.get(connection)?.streams.flatMap(({ name, can }) => (can.includes(ability) ? name : []));
  }

  createsStreams(connection: string): boolean {
    return this.#byConnection.get(connection)?.createsStreams === true;
  }

  read({ connection, stream }: WorkingModel) {
    return this.#byConnection.get(connection)?.read.find(({ name }) => name === stream);
  }

  written({ destination }: Pick<Working, "destination">) {
    return this.#byConnection.get(destination.connection)?.written;
  }

  ownFields(model: WorkingModel): Field[] {
    return this.read(model)?.fields ?? [];
  }

  /** A stream's own fields, and the values of its relations. A related list is one field, of the type `array`. */
  fields(model: WorkingModel): Field[] {
    const related = Object.entries(model.with ?? {}).flatMap(([name, relation]): Field[] => {
      if (relation.list) return [{ name, type: "array" }];
      const theirs = this.fields(relatedModel(model, relation));
      const parts = relation.aggregate?.map((total) => totalField(total, theirs)) ?? theirs;
      return parts.flatMap((part) => (name && part.name ? { ...part, name: `${name}.${part.name}` } : []));
    });
    return [...this.ownFields(model), ...related];
  }

  /** The fields of each item of the related list that `name` names. */
  itemFields(model: WorkingModel, name: unknown): Field[] {
    const relation = Object.entries(model.with ?? {}).find(([each]) => each === name)?.[1];
    return relation?.list ? this.fields(relatedModel(model, relation)) : [];
  }
}

function totalField({ fn, field, as }: WorkingTotal, fields: Field[]): Field {
  const keepsType = fn === "min" || fn === "max";
  return { name: as, type: (keepsType && fieldNamed(fields, field)?.type) || "number" };
}

export const fieldNamed = (fields: Field[], name: unknown) => fields.find((field) => field.name === name);

export const namesOf = (fields: Field[]) => fields.map(({ name }) => name);
