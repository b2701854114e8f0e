import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Actor } from "../../security/caller.ts";

/** Who changed access, connections and policy. */
export const audit = sqliteTable("audit", {
  position: integer("position").primaryKey(),
  at: integer("at").notNull(),
  actor: text("actor", { mode: "json" }).$type<Actor>().notNull(),
  /** An operation's id. */
  action: text("action").notNull(),
  subject: text("subject").notNull(),
  /** What changed, in our own words. Never a secret or a field value. */
  detail: text("detail"),
});
