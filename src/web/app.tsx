import { Hono } from "hono";
import { OperationError, publicError } from "../errors.ts";
import { errorFacts } from "../log.ts";
import { activityRoutes } from "./activity/routes.tsx";
import { connectionRoutes } from "./connections/routes.tsx";
import { editorRoutes } from "./editor/routes.ts";
import { inboxRoutes } from "./inbox/routes.tsx";
import type { PageEnv } from "./page-context.ts";
import { planRoutes } from "./plan/routes.tsx";
import { proposalRoutes } from "./proposal/routes.tsx";
import { recipeRoutes } from "./recipes/routes.ts";
import { recordRoutes } from "./records/routes.tsx";
import { showFault } from "./respond.tsx";
import { actOnce } from "./sent-once.ts";
import { settingsRoutes } from "./settings/routes.ts";
import { syncRoutes } from "./syncs/routes.tsx";

/** The pages of a signed-in person. They are mounted behind the security headers and the sign-in middleware. */
export const pages = new Hono<PageEnv>()
  .use(actOnce)
  .route("/", inboxRoutes)
  .route("/", activityRoutes)
  .route("/plans", planRoutes)
  .route("/", syncRoutes)
  .route("/", editorRoutes)
  .route("/recipes", recipeRoutes)
  .route("/proposals", proposalRoutes)
  .route("/records", recordRoutes)
  .route("/connections", connectionRoutes)
  .route("/", settingsRoutes)
  .all("*", () => {
    throw new OperationError("not_found", "There is no page at this address.");
  })
  .onError((error, c) => {
    if (!(error instanceof OperationError)) c.var.context.services.log({ event: "page", ...errorFacts(error) });
    return showFault(c, publicError(error));
  });
