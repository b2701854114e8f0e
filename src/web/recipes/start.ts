// A recipe as the editor starts from it: each blank is an empty control, and its step says what to choose.
import { blankOf } from "../../recipes/instantiate.ts";
import { isObject } from "../../records/json.ts";
import { asWorking, type Working } from "../editor/working.ts";

/** A step is written for an agent, which edits JSON and gives a list by its id. */
const forPerson = (step: string) => {
  const blank = blankOf(step);
  if (blank) return blank.meaning.startsWith("a list's id") ? "Choose a list." : `Choose ${blank.meaning}.`;
  return step
    .replace(/^Check (\w+)\.connection:/, "Check the $1's connection:")
    .replace(", or propose create_attribute", ", or have it created under Destination");
};

export function startOf({ definition, todo }: { definition: unknown; todo: string[] }): {
  working: Working;
  steps: string[];
} {
  const words = todo.flatMap((step) => blankOf(step)?.word ?? []);
  const cleared = (name: string) => (words.includes(name.replace(/^.*\./, "")) ? "" : name);
  const withoutBlanks = (value: unknown): unknown => {
    if (typeof value === "string") return cleared(value);
    if (Array.isArray(value)) return value.map(withoutBlanks);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [cleared(key), withoutBlanks(part)]));
  };
  return { working: asWorking(withoutBlanks(definition)), steps: todo.map(forPerson) };
}
