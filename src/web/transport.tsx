import { Hono } from "hono";
import { provideServices, type TransportContext } from "../api/request.ts";
import { errorStatus, OperationError, publicError } from "../errors.ts";
import { errorFacts } from "../log.ts";
import { accountPages } from "./access/account.tsx";
import { consentPages } from "./access/consent.tsx";
import type { AccountEnv } from "./access/forms.tsx";
import { refuseOtherSites, requirePerson } from "./access/gate.ts";
import { invitationPages } from "./access/invitation.tsx";
import { passkeyEnrolment, passkeySignIn } from "./access/passkeys.tsx";
import { setUpPages } from "./access/set-up.tsx";
import { signInPages } from "./access/sign-in.tsx";
import { pages } from "./app.tsx";
import { assets } from "./assets.ts";
import { SoloLayout } from "./design/layout.tsx";
import { securityHeaders } from "./headers.ts";

/** The order matters: every route below `requirePerson` needs a signed-in person. */
export const site = new Hono<AccountEnv>()
  .route("/", assets)
  .use(provideServices, securityHeaders, refuseOtherSites)
  .route("/", signInPages)
  .route("/", passkeySignIn)
  .route("/", setUpPages)
  .route("/", invitationPages)
  .use(requirePerson)
  .route("/", passkeyEnrolment)
  .route("/", accountPages)
  .route("/", consentPages)
  .route("/", pages);

site.onError((error, c) => {
  if (!(error instanceof OperationError)) c.var.services.log({ event: "page", ...errorFacts(error) });
  const { code, message, next } = publicError(error);
  return c.html(
    <SoloLayout title={message} lead={next}>
      <a href="/">Go to the inbox</a>
    </SoloLayout>,
    errorStatus[code],
  );
});

export const servePage = (c: TransportContext) => site.fetch(c.req.raw, c.env, c.executionCtx);
