import type { Outlines } from "../outlines.ts";
import { relatedModel, type Working, type WorkingModel, type WorkingRelation, type WorkingTotal } from "../working.ts";
import { optionalText, text } from "./codecs.ts";
import { filterForm } from "./filter.ts";
import { type Input, namesForm, type Place, patched, type Rows } from "./place.ts";

export function sourceForm(place: Place, before: Working["source"], outlines: Outlines) {
  const parts = {
    connection: place.input("connection", before.connection, text),
    stream: place.input("stream", before.stream, text),
    key: namesForm(place.at("key"), before.key),
    cursorField: place.input("cursorField", before.cursorField, optionalText),
    with: relationsForm(place.at("with"), before, outlines),
    where: filterForm(place.at("where"), before.where, outlines.fields(before)),
  };
  return { ...parts, value: patched(before, parts) };
}
export type SourceForm = ReturnType<typeof sourceForm>;

export type RelationForm = ReturnType<typeof relationParts> & {
  key: Input<string>;
  model: WorkingModel;
  with: RelationsForm;
};
export interface RelationsForm extends Rows<RelationForm, Record<string, WorkingRelation>> {}

function relationsForm(place: Place, parent: WorkingModel, outlines: Outlines): RelationsForm {
  return place.entries<WorkingRelation, Omit<RelationForm, "key">>(parent.with, { stream: "" }, (row, before) => {
    const model = relatedModel(parent, before);
    const parts = relationParts(row, before, model, outlines);
    const nested = relationsForm(row.at("with"), model, outlines);
    return { ...parts, model, with: nested, value: patched(parts.value, { with: nested }) };
  });
}

export const countOfAll: WorkingTotal = { fn: "count", as: "count" };

/** What a relation starts with when it is told to give something else. */
function resetFor(gives: string): Record<string, { value: unknown }> {
  const none = { value: undefined };
  if (gives === "totals") return { aggregate: { value: [countOfAll] }, list: none, orderBy: none, fields: none };
  return { aggregate: none, list: { value: gives === "list" || undefined } };
}

function relationParts(place: Place, before: WorkingRelation, model: WorkingModel, outlines: Outlines) {
  const gives = place.input("gives", before.aggregate ? "totals" : before.list ? "list" : "first", text);
  const parts = {
    connection: place.input("connection", before.connection, optionalText),
    stream: place.input("stream", before.stream, text),
    on: place.at("on").entries(before.on, "", (row, field) => {
      const ours = row.input("ours", field, text);
      return { ours, value: ours.value };
    }),
    where: filterForm(place.at("where"), before.where, outlines.fields(model)),
    aggregate: place.at("aggregate").rows<WorkingTotal, TotalForm>(before.aggregate, { fn: "sum", as: "" }, totalForm),
    orderBy: place.at("orderBy").rows(before.orderBy, { field: "", direction: "desc" }, (row, order) => {
      const field = row.input("field", order.field, text);
      const direction = row.input("direction", order.direction, { ...optionalText, show: (given) => given ?? "asc" });
      return { field, direction, value: patched(order, { field, direction }) };
    }),
  };
  return { ...parts, gives, value: patched(before, { ...parts, ...(gives.edited && resetFor(gives.value)) }) };
}

function usualName({ fn, field }: WorkingTotal): string {
  if (field) return `${fn}_${field}`.replace(/\W+/g, "_");
  return fn === "count" ? countOfAll.as : "";
}

/** A total is named after what it is, until the person names it. */
function totalForm(place: Place, before: WorkingTotal) {
  const parts = {
    fn: place.input("fn", before.fn, text),
    field: place.input("field", before.field, optionalText),
    as: place.input("as", before.as, text),
  };
  const total = patched(before, parts);
  const follows = total.as === "" || (!parts.as.edited && before.as === usualName(before));
  return { ...parts, value: follows ? { ...total, as: usualName(total) } : total };
}
type TotalForm = ReturnType<typeof totalForm>;
