import { and, eq } from "drizzle-orm";
import { Hono, type Context as HonoContext } from "hono";
import { describeReach, listBearers, revokeBearer } from "../../access/bearers.ts";
import { newPassword } from "../../access/passwords.ts";
import { changePassword } from "../../access/sign-in.ts";
import { type OperationError, parseInput } from "../../errors.ts";
import { auditEntry } from "../../state/audit.ts";
import { passkeys } from "../../state/schema/access.ts";
import { Button, Field, Form } from "../design/forms.tsx";
import { Heading, Layout } from "../design/layout.tsx";
import { Card, Copyable, ErrorNotice, Notice, Table } from "../design/parts.tsx";
import { readForm } from "../read-form.ts";
import { type AccountEnv, NewPassword, redirectWithCookies, refuse } from "./forms.tsx";
import { PasskeyButton, passkeyScript } from "./passkeys.tsx";

function RemoveButton({ action, id, children }: { action: string; id: string; children: string }) {
  return (
    <Form action={action} values={{ id }}>
      <Button look="danger" small>
        {children}
      </Button>
    </Form>
  );
}

async function accountPage(c: HonoContext<AccountEnv>, error?: OperationError) {
  const { services, person, origin } = c.var;
  const keys = await services.db.select().from(passkeys).where(eq(passkeys.userId, person.id));
  const apps = (await listBearers(services, "clients", person.id)).filter(({ status }) => status === "active");
  return (
    <Layout title="Your account" person={person.name} script={passkeyScript}>
      <Heading title="Your account" lead={`${person.name}, ${person.role}`} />
      <ErrorNotice error={error} />
      {c.req.query("changed") && <Notice tone="good" title="Your password is changed." />}
      <Card title="Your apps" lead="Paste this address into Claude, ChatGPT, Cursor or VS Code to connect one.">
        <Copyable text={`${origin}/mcp`} />
        {apps.length > 0 && (
          <Table
            rows={apps}
            columns={{
              App: (app) => `${app.name} (${app.redirectHost})`,
              Access: (app) => describeReach(app.scope, app.connections),
              Connected: (app) => app.createdAt.slice(0, 10),
              "": (app) => (
                <RemoveButton action="/account/apps/revoke" id={app.id}>
                  Disconnect
                </RemoveButton>
              ),
            }}
          />
        )}
      </Card>
      <Card title="Passkeys" lead="Sign in with your fingerprint, face or device PIN. Adding one needs JavaScript.">
        {keys.length > 0 && (
          <Table
            rows={keys}
            columns={{
              Passkey: (key) => (key.backedUp ? "Synced between devices" : "On one device"),
              Added: (key) => key.createdAt?.toISOString().slice(0, 10),
              "": (key) => (
                <RemoveButton action="/account/passkeys/remove" id={key.id}>
                  Remove
                </RemoveButton>
              ),
            }}
          />
        )}
        <PasskeyButton ceremony="add" next="/account" label="Add a passkey" />
      </Card>
      <Card title="Password" lead="Changing it signs you out everywhere else.">
        <Form action="/account/password">
          <Field label="Current password" name="current" type="password" autocomplete="current-password" required />
          <NewPassword label="New password" />
          <div class="row">
            <Button>Change the password</Button>
          </div>
        </Form>
      </Card>
    </Layout>
  );
}

export const accountPages = new Hono<AccountEnv>();

accountPages.get("/account", async (c) => c.html(await accountPage(c)));

accountPages.post("/account/password", async (c) => {
  const { text } = await readForm(c);
  try {
    const password = parseInput(newPassword, text("password"), "password");
    const headers = await changePassword(c.var.services, c.req.raw, c.var.person, text("current"), password);
    return redirectWithCookies(c, headers, "/account?changed=1");
  } catch (error) {
    return refuse(c, error, (shown) => accountPage(c, shown));
  }
});

accountPages.post("/account/apps/revoke", async (c) => {
  await revokeBearer(c.var.services, c.var.person, "clients", (await readForm(c)).text("id"));
  return c.redirect("/account", 303);
});

accountPages.post("/account/passkeys/remove", async (c) => {
  const { services, person } = c.var;
  const own = and(eq(passkeys.id, (await readForm(c)).text("id")), eq(passkeys.userId, person.id));
  if (await services.db.$count(passkeys, own)) {
    const entry = auditEntry(services, person, "passkeys.remove", person.name);
    await services.db.batch([services.db.delete(passkeys).where(own), entry]);
  }
  return c.redirect("/account", 303);
});
