import { readFileSync } from "node:fs";
import { catalogueFile } from "./paths.ts";

/** The part of JSON Schema from which flags are made. */
export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
}

export interface OperationEntry {
  id: string;
  title: string;
  description: string;
  needs: string;
  input: Schema;
}

export interface ConnectorEntry {
  id: string;
  title: string;
  setup: string[];
  config: Schema;
  secrets: string[];
}

export interface Catalogue {
  version: string;
  operations: OperationEntry[];
  connectors: ConnectorEntry[];
}

let catalogue: Catalogue | undefined;

export function readCatalogue(): Catalogue {
  catalogue ??= JSON.parse(readFileSync(catalogueFile, "utf8")) as Catalogue;
  return catalogue;
}

/** `dryRun` is `dry-run` on the command line. */
export const kebab = (name: string) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/**
 * Error advice is written for agents. This replaces each operation or tool name in it with the command, except inside
 * quotes.
 */
export function withCommands(advice: string, operations = readCatalogue().operations): string {
  const folded = (name: string) => name.replace(/[._]/g, "").toLowerCase();
  return advice.replace(/(?<![\w"/.-])[a-z]+[._]\w+/g, (name) => {
    const operation = operations.find(({ id }) => folded(id) === folded(name));
    return operation ? `\`countersign ${kebab(operation.id).replace(".", " ")}\`` : name;
  });
}
