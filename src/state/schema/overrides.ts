import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { connections } from "./connections.ts";

/** What one proposal does to one record. Values are keyed hashes, each of a match value, a field and its value. */
export interface Edit {
  /** `written`: it was created or had fields set. `listed`: only its lists changed. */
  kind: "deleted" | "written" | "listed";
  fields?: Record<string, { replaced: number[]; set: number[] }>;
  join?: string[];
  leave?: string[];
}

/** Written with the intent to send a proposal. A row counts while its proposal has landed, or may have. */
export const overrides = sqliteTable(
  "overrides",
  {
    id: integer("id").primaryKey(),
    connectionId: text("connection_id")
      .notNull()
      .references(() => connections.id, { onDelete: "cascade" }),
    /** The connection's version of the stream, which stands for one account. */
    version: text("version").notNull(),
    stream: text("stream").notNull(),
    /** Null where the connector cannot tell which field holds the match value. */
    matchOn: text("match_on"),
    /** A keyed hash of the match value. */
    hash: integer("hash").notNull(),
    /** The proposal's position in the queue, and the record's position in the proposal's input. */
    proposal: integer("proposal").notNull(),
    item: integer("item").notNull(),
    edit: text("edit", { mode: "json" }).$type<Edit>().notNull(),
  },
  (table) => [index("overrides_stream").on(table.connectionId, table.stream)],
);
