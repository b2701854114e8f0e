// What follows from a choice of stream, so that the person need not say it. Nothing else is ever filled in.
import { likelyPair } from "../../query/pairs.ts";
import { patched } from "./form/place.ts";
import { countOfAll } from "./form/source.ts";
import { fieldNamed, namesOf, type Outlines } from "./outlines.ts";
import { likelySource } from "./suggestions.ts";
import { relatedModel, type Working, type WorkingModel, type WorkingRelation } from "./working.ts";

type End = "source" | "destination";

export function withDefaults(before: Working, edited: Working, outlines: Outlines): Working {
  const moved = (end: End) => (["connection", "stream"] as const).some((key) => before[end][key] !== edited[end][key]);
  /** Another connection may not have a stream of the same name. */
  const offered = <Side extends End>(end: Side): Working[Side] => {
    const { connection, stream } = edited[end];
    const isLeftOver = connection !== before[end].connection && stream === before[end].stream;
    return isLeftOver && !outlines.streams(connection, end)?.includes(stream)
      ? { ...edited[end], stream: "" }
      : edited[end];
  };
  const source = withNamedRelations(offered("source"), outlines);
  const working = {
    ...edited,
    source: moved("source") ? withOwnKey(source, outlines) : source,
    destination: offered("destination"),
  };
  const hasEnds = working.source.stream && working.destination.stream;
  if (!hasEnds || !(moved("source") || moved("destination"))) return working;
  // The empty rows were those that the last destination needed.
  const isElsewhere = moved("destination") && before.destination.stream !== "";
  const mapping = Object.entries(working.mapping).filter(([, entry]) => !isElsewhere || entry !== "");
  return fitted({ ...working, mapping: Object.fromEntries(mapping) }, outlines);
}

/** The key and the cursor field of another stream are dropped. */
function withOwnKey(source: Working["source"], outlines: Outlines): Working["source"] {
  const fields = outlines.read(source)?.fields;
  if (!fields) return source;
  const ifOwn = (given?: string | string[]) => ({
    value: [given].flat().every((name) => fieldNamed(fields, name)) ? given : undefined,
  });
  return patched(source, { key: ifOwn(source.key), cursorField: ifOwn(source.cursorField) });
}

/** Gives the sync a name, a mode that the destination has, and a row for each field that it needs. */
function fitted(working: Working, outlines: Outlines): Working {
  const { source, destination, mode = "upsert" } = working;
  const written = outlines.written(working);
  const name = working.name || `${source.stream}-to-${destination.connection}`.replace(/[^\w-]+/g, "-").slice(0, 64);
  if (!written) return { ...working, name };
  const matchOn = [destination.matchOn ?? written.defaultMatchOn].flat();
  const needed = [...matchOn, ...namesOf(written.fields?.filter(({ required }) => required) ?? [])];
  const given = Object.entries(working.mapping);
  const added = needed
    .filter((target) => !given.some(([each]) => `${each}.`.startsWith(`${target}.`)))
    .map((target) => [target, likelySource({ name: target }, outlines.fields(source)) ?? ""]);
  return patched(working, {
    name: { value: name },
    mode: { value: written.modes.some((each) => each === mode) ? working.mode : written.modes[0] },
    mapping: { value: Object.fromEntries([...given, ...added]) },
  });
}

/** A new relation has no name. Once its stream is chosen it gets one, and the pair of fields that is likely. */
function withNamedRelations<Model extends WorkingModel>(model: Model, outlines: Outlines): Model {
  if (!model.with) return model;
  const taken = [...Object.keys(model.with), ...namesOf(outlines.ownFields(model))];
  const entries = Object.entries(model.with).map(([name, given]) => {
    const related = relatedModel(model, given);
    const relation = patched(given, { with: { value: withNamedRelations(related, outlines).with } });
    if (!relation.stream) return [name, relation];
    const usual = relation.stream.replace(/\W+/g, "_").replace(/^(?=\d)/, "_");
    return [
      name || freeName(usual.slice(0, 36), taken, "_"),
      relation.on ? relation : paired(model, relation, outlines),
    ];
  });
  return { ...model, with: Object.fromEntries(entries) };
}

function paired(parent: WorkingModel, relation: WorkingRelation, outlines: Outlines): WorkingRelation {
  const related = relatedModel(parent, relation);
  const [own, other] = [outlines.read(parent), outlines.read(related)];
  const [theirs = "", ours = ""] =
    (own && other && likelyPair(own, other, parent.connection === related.connection)) || [];
  // Records that point at this one are usually many.
  const isMany = ours === (own?.idField ?? "id") && !relation.list && !relation.aggregate;
  return { ...relation, on: { [theirs]: ours }, ...(isMany && { aggregate: [countOfAll] }) };
}

export function freeName(wanted: string, taken: string[], separator: string): string {
  let name = wanted;
  for (let count = 2; taken.includes(name); count++) name = `${wanted}${separator}${count}`;
  return name;
}
