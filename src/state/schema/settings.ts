import { sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Single values of the installation. Each is sealed, with `setting:` and its name as the context. */
export const settings = sqliteTable("settings", {
  name: text("name").primaryKey(),
  sealed: text("sealed").notNull(),
});
