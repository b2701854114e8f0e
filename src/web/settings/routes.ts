import { Hono } from "hono";
import { may } from "../../security/caller.ts";
import type { PageEnv } from "../page-context.ts";
import { auditTab } from "./audit.tsx";
import { peopleTab } from "./people.tsx";
import { clientsTab, tokensTab } from "./tokens.tsx";
import { undoTab } from "./undo.tsx";
import { webhookTab } from "./webhook.tsx";

export const settingsRoutes = new Hono<PageEnv>()
  // All that anyone but an admin can set is their own account.
  .get("/settings", async (c, next) => (may(c.var.context.caller, "govern") ? next() : c.redirect("/account", 303)));

for (const tab of [peopleTab, tokensTab, clientsTab, webhookTab, undoTab, auditTab]) settingsRoutes.route("/", tab);
