import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Role, TokenScope } from "../../security/caller.ts";

// `people`, `sessions`, `credentials`, `challenges` and `passkeys` have the fields that better-auth expects.
const date = (name: string) => integer(name, { mode: "timestamp_ms" });
const dated = () => ({ createdAt: date("created_at").notNull(), updatedAt: date("updated_at").notNull() });
const person = () => text("person_id").references(() => people.id, { onDelete: "cascade" });

export const people = sqliteTable("people", {
  id: text("id").primaryKey(),
  name: text("name").notNull(),
  email: text("email").notNull().unique(),
  emailVerified: integer("email_verified", { mode: "boolean" }).notNull().default(false),
  image: text("image"),
  role: text("role").$type<Role>().notNull(),
  ...dated(),
});

export const sessions = sqliteTable("sessions", {
  id: text("id").primaryKey(),
  userId: person().notNull(),
  /** Of no use without the cookie's signature, whose key is not in D1. */
  token: text("token").notNull().unique(),
  expiresAt: date("expires_at").notNull(),
  ipAddress: text("ip_address"),
  userAgent: text("user_agent"),
  ...dated(),
});

/** A person's password hash, under the person's own id. The token columns are never filled. */
export const credentials = sqliteTable("credentials", {
  id: text("id").primaryKey(),
  userId: person().notNull(),
  accountId: text("account_id").notNull(),
  providerId: text("provider_id").notNull(),
  password: text("password"),
  accessToken: text("access_token"),
  refreshToken: text("refresh_token"),
  idToken: text("id_token"),
  accessTokenExpiresAt: date("access_token_expires_at"),
  refreshTokenExpiresAt: date("refresh_token_expires_at"),
  scope: text("scope"),
  ...dated(),
});

/** Passkey ceremonies under way. */
export const challenges = sqliteTable("challenges", {
  id: text("id").primaryKey(),
  identifier: text("identifier").notNull(),
  value: text("value").notNull(),
  expiresAt: date("expires_at").notNull(),
  ...dated(),
});

export const passkeys = sqliteTable("passkeys", {
  id: text("id").primaryKey(),
  userId: person().notNull(),
  name: text("name"),
  publicKey: text("public_key").notNull(),
  credentialID: text("credential_id").notNull().unique(),
  counter: integer("counter").notNull(),
  deviceType: text("device_type").notNull(),
  backedUp: integer("backed_up", { mode: "boolean" }).notNull(),
  transports: text("transports"),
  aaguid: text("aaguid"),
  createdAt: date("created_at"),
});

/** What a bearer may do: a token that an admin made (it has a `hash`), or a grant to an OAuth client. */
export const tokens = sqliteTable(
  "tokens",
  {
    id: text("id").primaryKey(),
    /** It never has more than this person's role allows, and goes when the person does. */
    personId: person().notNull(),
    name: text("name").notNull(),
    scope: text("scope").$type<TokenScope>().notNull(),
    /** Null for all connections, present and future. */
    connections: text("connections", { mode: "json" }).$type<string[]>(),
    hash: text("hash").unique(),
    /** The OAuth provider's id of the grant, from the moment that the client redeems its code. */
    grantId: text("grant_id").unique(),
    redirectHost: text("redirect_host"),
    createdAt: integer("created_at").notNull(),
    expiresAt: integer("expires_at"),
    revokedAt: integer("revoked_at"),
    lastUsedAt: integer("last_used_at"),
  },
  (table) => [index("tokens_person").on(table.personId)],
);

/** A link that lets its holder choose a password: as a new person with `role`, or without one as an existing person. */
export const invitations = sqliteTable("invitations", {
  id: text("id").primaryKey(),
  hash: text("hash").notNull().unique(),
  email: text("email").notNull().unique(),
  role: text("role").$type<Role>(),
  /** The admin who made it. It lapses with that role. */
  invitedBy: person().notNull(),
  expiresAt: integer("expires_at").notNull(),
});

/**
 * Hashes of the set-up keys and links that have been used. A second use violates the primary key, which rolls back its
 * whole batch.
 */
export const spentKeys = sqliteTable("spent_keys", {
  hash: text("hash").primaryKey(),
});

/** Attempts in the current window, under a hash of what is limited. A form that has been acted on is one. */
export const attempts = sqliteTable("attempts", {
  key: text("key").primaryKey(),
  count: integer("count").notNull(),
  until: integer("until").notNull(),
});
