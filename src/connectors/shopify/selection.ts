import { z } from "zod";
import { type DataRecord, type FieldType, valueAt } from "../../records/values.ts";
import { type Column, flatten } from "../shared/columns.ts";

export const node = z.looseObject({ id: z.string() });
export type Node = z.infer<typeof node>;

export const nodePage = z.object({
  nodes: z.array(node),
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
});

/** A column that knows what to ask for, so that a query costs, and needs the scopes of, only the fields in use. */
export interface NodeColumn extends Column<DataRecord> {
  /** Dotted paths into the node. */
  paths: string[];
  /** It reads this connection, which has pages of its own. */
  nested?: Nested;
}
export type NodeColumns = Record<string, NodeColumn>;

export interface Nested {
  name: string;
  /** How many come with the parent. Nested sizes multiply a query's cost. */
  first: number;
  columns: NodeColumns;
}

/** One kind of node, and the stream that shows it. */
export interface Resource {
  stream: string;
  type: string;
  description: string;
  scope: string;
  /** The column by which a person knows a record. */
  label: string;
  /** Column to search field, for the equalities that Shopify can filter on. */
  search: Record<string, string>;
  columns: NodeColumns;
}

/** The number at the end of `gid://shopify/Customer/123`. */
export function numberOf(gid: unknown): string {
  return String(gid).slice(String(gid).lastIndexOf("/") + 1);
}

export function gidOf({ type }: Resource, id: string): string {
  return `gid://shopify/${type}/${id}`;
}

export function column(type: FieldType, path: string, description?: string): NodeColumn {
  return derived(type, path, type === "number" ? Number : (value) => value, description);
}

export function derived(
  type: FieldType,
  path: string,
  convert: (value: unknown) => unknown,
  description?: string,
): NodeColumn {
  const value = (raw: DataRecord) => {
    const found = valueAt(raw, path);
    return found == null ? null : convert(found);
  };
  return { type, description, paths: [path], value };
}

export function listOf(nested: Nested, convert = (items: DataRecord[]): unknown => items): NodeColumn {
  const items = (raw: DataRecord) =>
    nodePage.parse(raw[nested.name]).nodes.map((item) => flatten(nested.columns, item));
  const description = `Each has ${Object.keys(nested.columns).join(", ")}`;
  return { type: "array", description, paths: [], nested, value: (raw) => convert(items(raw)) };
}

export function nestedOf(columns: NodeColumns): Nested[] {
  return [...new Set(Object.values(columns).flatMap(({ nested }) => nested ?? []))];
}

export function pageSelection(columns: NodeColumns): string {
  return `{ nodes ${selectionOf(columns)} pageInfo { hasNextPage endCursor } }`;
}

export function selectionOf(columns: NodeColumns): string {
  const lists = nestedOf(columns).map((each) => `${each.name}(first: ${each.first}) ${pageSelection(each.columns)}`);
  const paths = Object.values(columns).flatMap((each) => each.paths.map((path) => path.split(".")));
  return `{ ${[branches(paths), ...lists].join(" ")} }`;
}

function branches(paths: string[][]): string {
  return [...Map.groupBy(paths, ([step]) => step)]
    .map(([step, group]) => {
      const below = group.map((path) => path.slice(1)).filter((path) => path.length > 0);
      return below.length > 0 ? `${step} { ${branches(below)} }` : step;
    })
    .join(" ");
}
