import { Hono } from "hono";
import { hasPeople } from "../../access/joining.ts";
import { signIn, signOut } from "../../access/sign-in.ts";
import type { TransportEnv } from "../../api/request.ts";
import type { OperationError } from "../../errors.ts";
import { Button, Field, Form } from "../design/forms.tsx";
import { SoloLayout } from "../design/layout.tsx";
import { ErrorNotice } from "../design/parts.tsx";
import { readForm } from "../read-form.ts";
import { redirectWithCookies, refuse } from "./forms.tsx";
import { localPath } from "./gate.ts";
import { PasskeyButton, passkeyScript } from "./passkeys.tsx";

function SignIn({ next, email, error }: { next: string; email?: string; error?: OperationError }) {
  return (
    <SoloLayout title="Sign in" script={passkeyScript}>
      <ErrorNotice error={error} />
      <Form action="/sign-in" values={{ next }}>
        <Field label="Email" name="email" type="email" value={email} autocomplete="username" required autofocus />
        <Field label="Password" name="password" type="password" autocomplete="current-password" required />
        <Button look="primary">Sign in</Button>
      </Form>
      <PasskeyButton ceremony="sign-in" next={next} label="Sign in with a passkey" />
      <p class="muted small">
        Locked out? An admin can send you a reset link, and an owner can <a href="/setup">recover access</a>.
      </p>
    </SoloLayout>
  );
}

export const signInPages = new Hono<TransportEnv>();

signInPages.get("/sign-in", async (c) => {
  if (!(await hasPeople(c.var.services))) return c.redirect("/setup", 303);
  return c.html(<SignIn next={localPath(c.req.query("next"), c.var.origin)} />);
});

signInPages.post("/sign-in", async (c) => {
  const { text } = await readForm(c);
  const next = localPath(text("next") || c.req.query("next"), c.var.origin);
  try {
    return redirectWithCookies(c, await signIn(c.var.services, c.req.raw, text("email"), text("password")), next);
  } catch (error) {
    return refuse(c, error, (shown) => <SignIn next={next} email={text("email")} error={shown} />);
  }
});

signInPages.post("/sign-out", async (c) =>
  redirectWithCookies(c, await signOut(c.var.services, c.req.raw), "/sign-in"),
);
