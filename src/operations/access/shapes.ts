import { z } from "zod";
import { tokenScopes } from "../../access/tokens.ts";

export const role = z.enum(["viewer", "approver", "admin"]);
export const rowId = z.string().max(100);

/** Shown once: only its hash is kept. */
export const link = z.object({ url: z.string(), expiresAt: z.string() });

export const tokenView = z.object({
  id: z.string(),
  name: z.string(),
  /** What it can do now, which its owner's role may have lowered. */
  scope: z.enum(tokenScopes),
  connections: z.array(z.string()).nullable(),
  owner: z.string(),
  status: z.enum(["active", "expired", "revoked"]),
  redirectHost: z.string().optional(),
  createdAt: z.string(),
  expiresAt: z.string().optional(),
  lastUsedAt: z.string().optional(),
});

export const grantsAccess = { readOnly: false, destructive: false, idempotent: false, openWorld: false };
export const endsAccess = { readOnly: false, destructive: true, idempotent: true, openWorld: false };
