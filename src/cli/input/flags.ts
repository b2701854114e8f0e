import { type Command, Option } from "commander";
import { kebab, type Schema } from "../catalogue.ts";
import { Failure } from "../failure.ts";
import { parseJson, readInputFile, readText } from "./read.ts";

type Kind = "text" | "number" | "boolean" | "texts" | "conditions" | "json" | "loose";

function kindOf({ type, items, anyOf }: Schema): Kind {
  if (type === "string") return "text";
  if (type === "number" || type === "integer") return "number";
  if (type === "boolean") return "boolean";
  if (type === "array" && items?.type === "string") return "texts";
  if (type === "array" && items?.properties?.op && items.properties.field) return "conditions";
  // A field that takes text among other things, such as an id, takes the flag's text as it is.
  return [type, ...(anyOf ?? []).map((each) => each.type)].flat().includes("string") ? "loose" : "json";
}

const placeholders: Record<Kind, string> = {
  text: " <text>",
  loose: " <text>",
  number: " <number>",
  boolean: "",
  texts: " <a,b>",
  conditions: " <condition>",
  json: " <json|@file>",
};

/** The first level of a JSON value, such as `[{fn, field?, as}]`. */
function outline({ items, properties, required }: Schema): string | undefined {
  if (items) return outline(items)?.replace(/.*/, "[$&]");
  return (
    properties &&
    `{${Object.keys(properties)
      .map((name) => (required?.includes(name) ? name : `${name}?`))
      .join(", ")}}`
  );
}

function helpOf(schema: Schema, required: boolean): string {
  const parts = [
    kindOf(schema) === "json" && outline(schema),
    schema.description,
    schema.enum && `one of ${schema.enum.join(", ")}`,
    kindOf(schema) === "conditions" && 'such as "country eq DE", or JSON; may be repeated',
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
    required && "required",
  ];
  return parts.filter(Boolean).join("; ");
}

/** The fields that may be given without their flag: the required texts, in order. */
function positionals({ properties = {}, required = [] }: Schema): string[] {
  return required.filter((name) => properties[name]?.type === "string");
}

/** Gives `command` a flag for each field of `input`. */
export function addFlags(command: Command, input: Schema): void {
  for (const name of positionals(input)) command.argument(`[${kebab(name)}]`, `the same as --${kebab(name)}`);
  for (const [name, schema] of Object.entries(input.properties ?? {})) {
    const kind = kindOf(schema);
    const option = new Option(
      `--${kebab(name)}${placeholders[kind]}`,
      helpOf(schema, !!input.required?.includes(name)),
    );
    if (kind === "texts" || kind === "conditions")
      option.argParser((text, earlier: string[] = []) => [...earlier, text]);
    command.addOption(option);
    if (kind === "boolean") command.addOption(new Option(`--no-${kebab(name)}`).hideHelp());
  }
  command.option("-f, --file <path>", "the input as a JSON object, or - for stdin; flags override its fields");
}

const jsonOf = async (text: string, flag: string) =>
  text.startsWith("@") ? parseJson(await readText(text.slice(1)), text.slice(1)) : parseJson(text, flag);

/** Only what reads back the same is taken as a number, so a postcode of 01067 or a long id stays text. */
function scalarOf(text: string, flag: string): unknown {
  if (/^(["[].*|true|false)$/s.test(text)) return parseJson(text, flag);
  return String(Number(text)) === text && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : text;
}

/** A field's name may have spaces: it ends at the first operator. With no known one, the server lists them. */
const CONDITION = /^(\S.*?)\s+(eq|ne|lte?|gte?|in|contains|is_null)(?:\s+(.*))?$/s;

async function conditionsOf(text: string, flag: string): Promise<unknown> {
  if (/^\s*[[{@]/.test(text)) return jsonOf(text, flag);
  const [, field, op, value] = CONDITION.exec(text) ?? /^(\S+)\s+(\w+)(?:\s+(.*))?$/s.exec(text) ?? [];
  if (!field)
    throw new Failure(
      "invalid_input",
      `${flag} takes a field, an operator and a value.`,
      `Write it as ${flag} "country eq DE".`,
    );
  return { field, op, ...(value !== undefined && { value: scalarOf(value, flag) }) };
}

async function flagValue(given: unknown, kind: Kind, flag: string): Promise<unknown> {
  const text = String(given);
  switch (kind) {
    case "number":
      if (text.trim() && Number.isFinite(Number(text))) return Number(text);
      throw new Failure("invalid_input", `${flag} takes a number.`);
    case "texts":
      return (given as string[]).flatMap((each) => (each.startsWith("[") ? parseJson(each, flag) : each.split(",")));
    case "conditions":
      return (await Promise.all((given as string[]).map((each) => conditionsOf(each, flag)))).flat();
    case "json":
      return jsonOf(text, flag);
    default:
      return given;
  }
}

/** The input of an operation: the file, overridden by the flags and arguments. */
export async function inputOf(command: Command, schema: Schema): Promise<Record<string, unknown>> {
  const flags = { ...command.opts<Record<string, unknown>>() };
  // Arguments fill, in order, the fields that no flag names.
  const open = positionals(schema).filter((name) => flags[name] === undefined);
  if (command.args.length > open.length)
    throw new Failure("invalid_input", "A value is given both as an argument and by its flag.");
  for (const [index, value] of command.args.entries()) flags[open[index] as string] = value;

  const input = typeof flags.file === "string" ? await readInputFile(flags.file) : {};
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    if (flags[name] !== undefined) input[name] = await flagValue(flags[name], kindOf(field), `--${kebab(name)}`);
  }
  return input;
}

export function requireFields(command: Command, schema: Schema, input: Record<string, unknown>): void {
  const missing = (schema.required ?? []).filter((name) => input[name] === undefined);
  if (missing.length === 0) return;
  const next = `See: countersign ${command.parent?.name()} ${command.name()} --help`;
  throw new Failure("invalid_input", `Missing ${missing.map((name) => `--${kebab(name)}`).join(", ")}.`, next);
}
