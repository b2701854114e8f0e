import { z } from "zod";
import { OperationError } from "../../errors.ts";
import type { DataRecord } from "../../records/values.ts";
import { pickColumns } from "../shared/columns.ts";
import type { ShopifyApi } from "./api.ts";
import { fetchRecords } from "./records.ts";
import type { NodeColumns, Resource } from "./selection.ts";

/** How many records a preview shows. */
export const SHOWN = 25;

export const recordId = z
  .union([z.string().regex(/^[1-9]\d{0,18}$/, "an id is the number that a read gives as id"), z.int().positive()])
  .describe("The record's id, as a read gives it");

/** The live records by id, each with its label and `columns`. */
export async function targetsOf(
  api: ShopifyApi,
  resource: Resource,
  ids: (string | number)[],
  columns: NodeColumns = {},
): Promise<Map<string, DataRecord>> {
  const wanted = { ...pickColumns(resource.columns, [resource.label]), ...columns };
  const records = await fetchRecords(api, resource, wanted, [...new Set(ids.map(String))]);
  return new Map(records.map((record) => [String(record.id), record]));
}

export function labelOf(resource: Resource, id: string | number, record: DataRecord | undefined): string {
  return record ? `${record[resource.label]} (${id})` : `${resource.type} ${id}`;
}

export async function requireTargets(api: ShopifyApi, resource: Resource, ids: (string | number)[]): Promise<void> {
  const found = await targetsOf(api, resource, ids);
  const missing = ids.filter((id) => !found.has(String(id)));
  if (missing.length === 0) return;
  const message = `The shop has no ${resource.type.toLowerCase()} with the id ${missing.slice(0, 10).join(", ")}.`;
  throw new OperationError("invalid_input", message, `Find the ids with shopify.read on "${resource.stream}".`);
}
