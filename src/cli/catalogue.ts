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

export function readCatalogue(): Catalogue {
  return JSON.parse(readFileSync(catalogueFile, "utf8")) as Catalogue;
}

/** `dryRun` is `dry-run` on the command line. */
export const kebab = (name: string) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
