import { Hono } from "hono";
import { acceptInvitation, requireInvitation } from "../../access/joining.ts";
import { newPassword } from "../../access/passwords.ts";
import { openSession } from "../../access/sign-in.ts";
import type { TransportEnv } from "../../api/request.ts";
import { type OperationError, parseInput } from "../../errors.ts";
import type { Role } from "../../security/caller.ts";
import { Button, Field, Form } from "../design/forms.tsx";
import { SoloLayout } from "../design/layout.tsx";
import { ErrorNotice } from "../design/parts.tsx";
import { readForm } from "../read-form.ts";
import { NewPassword, redirectWithCookies, refuse } from "./forms.tsx";

const invitedAs: Record<Role, string> = {
  viewer: "You are invited as a viewer: you can see syncs, plans and proposals.",
  approver: "You are invited as an approver: you can approve or reject what agents ask to do.",
  admin: "You are invited as an admin: you can approve, and manage people, tokens and connections.",
};

interface InvitationProps {
  linkKey: string;
  email: string;
  role: Role | null;
  error?: OperationError;
}

function Invitation({ linkKey, email, role, error }: InvitationProps) {
  return (
    <SoloLayout
      title={role ? "Join Countersign" : "Reset your password"}
      lead={role ? invitedAs[role] : "This also signs you out everywhere and removes your passkeys."}
    >
      <ErrorNotice error={error} />
      <Form action="/invitation" values={{ key: linkKey }}>
        <Field label="Email" name="email" type="email" value={email} autocomplete="username" readonly />
        <NewPassword />
        <Button look="primary">{role ? "Join" : "Set the password"}</Button>
      </Form>
    </SoloLayout>
  );
}

export const invitationPages = new Hono<TransportEnv>();

// Opening the link does not use it up, since mail scanners open links too.
invitationPages.get("/invitation", async (c) => {
  const key = c.req.query("key") ?? "";
  return c.html(<Invitation linkKey={key} {...(await requireInvitation(c.var.services, key))} />);
});

invitationPages.post("/invitation", async (c) => {
  const { services } = c.var;
  const { text } = await readForm(c);
  const invitation = await requireInvitation(services, text("key"));
  try {
    const password = parseInput(newPassword, text("password"), "password");
    const email = await acceptInvitation(services, text("key"), password);
    return redirectWithCookies(c, await openSession(services, c.req.raw, email, password), "/");
  } catch (error) {
    return refuse(c, error, (shown) => <Invitation linkKey={text("key")} {...invitation} error={shown} />);
  }
});
