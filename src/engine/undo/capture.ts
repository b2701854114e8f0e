// What is kept of the destination records that a request is about to change.
import type { Existing } from "../../connectors/contract/destination.ts";
import type { DataRecord } from "../../records/values.ts";
import type { Pipeline } from "../definition/pipeline.ts";
import type { Deletion, Leave, Write } from "../diff/change.ts";
import { sameValue } from "../diff/compare.ts";
import { type Facts, lookUpDestination } from "../diff/facts.ts";
import type { Row } from "../ledger/row.ts";
import { encodeMarks } from "../ledger/storage.ts";
import type { Kept } from "./kept-values.ts";

/** Whether a sync's writes can be undone. */
export const canUndo = ({ destination }: Pipeline) => destination.lookup !== undefined && !destination.keyless;

export const matchFieldsOf = ({ target }: Pipeline) => target.matchFields ?? [target.matchOn];

export const listsOf = ({ lists }: Pipeline, existing: Existing) =>
  existing.lists ?? (existing.incomplete ? [] : lists);

/** The pipeline, reading and writing these fields. No write through it lifts an opt-out. */
export function withFields(pipeline: Pipeline, fields: string[]): Pipeline {
  const { target } = pipeline;
  return { ...pipeline, target: { ...target, fields, paths: undefined, alwaysWritten: [], updatesOnly: undefined } };
}

export const withAllFields = (pipeline: Pipeline) =>
  withFields(pipeline, pipeline.destinationFields?.map(({ name }) => name) ?? pipeline.target.fields);

const pick = (values: DataRecord, names: string[]) =>
  Object.fromEntries(names.map((name) => [name, values[name] ?? null]));
const unlessEmpty = (lists: string[]) => (lists.length > 0 ? lists : undefined);
const marksOf = (row: Row | undefined) => (row?.marks ? encodeMarks(row.marks) : undefined);

/** `changes` have one action. It asks the destination, and fails unless that answers for each of them. */
export async function capture(pipeline: Pipeline, changes: (Write | Deletion | Leave)[]): Promise<Kept[]> {
  const matches = changes.flatMap((each) => (each.action === "write" ? (each.renameFrom ?? each.match) : each.matches));
  const isDeletion = changes[0]?.action === "delete";
  const found = await lookUpDestination(isDeletion ? withAllFields(pipeline) : pipeline, matches, "required");
  return changes.flatMap((change) =>
    change.action === "write" ? ofWrite(pipeline, change, found) : ofRemoval(pipeline, change, found),
  );
}

function ofWrite(pipeline: Pipeline, write: Write, found: Facts["destination"]): Kept[] {
  const { match, renameFrom: formerMatch, values, join, candidate } = write;
  const existing = found.get(formerMatch ?? match);
  const identity = matchFieldsOf(pipeline);
  const written = Object.keys(values).filter(
    (name) => values[name] !== undefined && !pipeline.optOutFields.includes(name),
  );
  const kept = { id: candidate.record.key, match, formerMatch, marks: marksOf(candidate.row) };
  if (existing) {
    const changed = written.filter(
      (name) => !identity.includes(name) && !sameValue(values[name], existing.values[name]),
    );
    const joined = unlessEmpty(join.filter((list) => !listsOf(pipeline, existing).includes(list)));
    if (existing.refusal || (changed.length === 0 && !joined && !formerMatch)) return [];
    const names = [...identity, ...changed];
    return [{ ...kept, before: pick(existing.values, names), after: pick(values, names), joined }];
  }
  // Such a record only counts as absent. It is not the run's to delete, and its values could not be read.
  if (pipeline.destination.lists?.only || found.taken?.has(match))
    return join.length > 0
      ? [{ ...kept, before: pick(values, identity), after: pick(values, identity), joined: join }]
      : [];
  return [{ ...kept, before: null, after: pick(values, written), joined: unlessEmpty(join) }];
}

function ofRemoval(pipeline: Pipeline, change: Deletion | Leave, found: Facts["destination"]): Kept[] {
  return change.matches.flatMap((match): Kept[] => {
    const existing = found.get(match);
    if (!existing || existing.refusal) return [];
    const kept = { id: change.row.id, match, marks: marksOf(change.row) };
    const lists = listsOf(pipeline, existing);
    if (change.action === "delete") {
      const names = Object.keys(existing.values).filter((name) => !pipeline.optOutFields.includes(name));
      return [{ ...kept, before: pick(existing.values, names), after: null, left: unlessEmpty(lists) }];
    }
    const identity = pick(existing.values, matchFieldsOf(pipeline));
    const left = unlessEmpty(change.lists.filter((list) => lists.includes(list)));
    return left ? [{ ...kept, before: identity, after: identity, left }] : [];
  });
}
