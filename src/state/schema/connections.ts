import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const connections = sqliteTable("connections", {
  id: text("id").primaryKey(),
  /** Never changes: syncs, proposals and tokens refer to a connection by it. */
  name: text("name").notNull().unique(),
  connector: text("connector").notNull(),
  /** The whole config as JSON, sealed with `id` as its context. */
  sealedConfig: text("sealed_config").notNull(),
  /** The account as a person knows it. */
  account: text("account").notNull(),
  accountId: text("account_id"),
  /** Rises when the address or account changes. An approval holds for one generation. */
  generation: integer("generation").notNull().default(1),
  /** The actions that need no person, unless their input is hazardous. */
  automaticActions: text("automatic_actions", { mode: "json" }).$type<string[]>().notNull().default([]),
  createdAt: integer("created_at").notNull(),
});
