import { Hono, type Context as HonoContext } from "hono";
import { countAttempt } from "../../access/attempts.ts";
import { addressOf } from "../../access/limits.ts";
import { authOf } from "../../access/sign-in.ts";
import { errorResponse, type TransportEnv } from "../../api/request.ts";
import { OperationError } from "../../errors.ts";
import { auditEntry } from "../../state/audit.ts";
import { Button } from "../design/forms.tsx";
import type { AccountEnv } from "./forms.tsx";
import script from "./passkey.browser.js";

export const passkeyScript = "/assets/passkey.js";

export function PasskeyButton({ ceremony, next, label }: { ceremony: "sign-in" | "add"; next: string; label: string }) {
  return (
    <div data-passkey={ceremony} data-next={next} hidden>
      <div class="stack tight">
        <Button type="button">{label}</Button>
        <p role="alert" class="small" />
      </div>
    </div>
  );
}

/** These four routes are all of better-auth that can be reached from outside. */
async function forward<E extends TransportEnv>(c: HonoContext<E>, refusal: OperationError): Promise<Response> {
  const { services, origin } = c.var;
  try {
    await countAttempt(services, "passkey", addressOf(c.req.raw));
  } catch (error) {
    return errorResponse(error);
  }
  const response = await authOf(services, origin).handler(c.req.raw);
  if (!response.ok) return errorResponse(refusal);
  // The reply to a verification holds the session's token, which belongs in the cookie alone.
  return c.req.method === "GET" ? response : new Response("{}", response);
}

export const passkeySignIn = new Hono<TransportEnv>();

passkeySignIn.get(passkeyScript, (c) => c.body(script, 200, { "Content-Type": "text/javascript; charset=utf-8" }));

const notAccepted = () =>
  new OperationError("unauthenticated", "This passkey was not accepted.", "Sign in with your password.");

passkeySignIn.get("/auth/passkey/generate-authenticate-options", (c) => forward(c, notAccepted()));
passkeySignIn.post("/auth/passkey/verify-authentication", (c) => forward(c, notAccepted()));

export const passkeyEnrolment = new Hono<AccountEnv>();

const notAdded = () =>
  new OperationError("forbidden", "The passkey was not added.", "Sign in again, and add it within a day of that.");

passkeyEnrolment.get("/auth/passkey/generate-register-options", (c) => forward(c, notAdded()));
passkeyEnrolment.post("/auth/passkey/verify-registration", async (c) => {
  const { services, caller } = c.var.context;
  const response = await forward(c, notAdded());
  if (response.ok) await auditEntry(services, caller, "passkeys.add", caller.name);
  return response;
});
