import { Hono } from "hono";
import { countAttempt, refundAttempt } from "../../access/attempts.ts";
import { hasPeople, redeemSetupKey } from "../../access/joining.ts";
import { addressOf } from "../../access/limits.ts";
import { emailAddress, newPassword } from "../../access/passwords.ts";
import { openSession } from "../../access/sign-in.ts";
import type { TransportEnv } from "../../api/request.ts";
import { type OperationError, parseInput } from "../../errors.ts";
import { Button, Field, Form } from "../design/forms.tsx";
import { SoloLayout } from "../design/layout.tsx";
import { ErrorNotice } from "../design/parts.tsx";
import { readForm } from "../read-form.ts";
import { NewPassword, redirectWithCookies, refuse } from "./forms.tsx";

const firstRun = {
  title: "Set up Countersign",
  lead: "Make the first admin's account. You can invite the others afterwards.",
  hint: "The value of the Worker's secret SETUP_KEY. It works once.",
  button: "Make my account",
};

const recovery = {
  title: "Recover access",
  lead: "This makes the address below an admin, gives it a new password, and removes its sessions and passkeys.",
  hint: "Give the Worker's secret SETUP_KEY a new value (wrangler secret put SETUP_KEY), and enter it here.",
  button: "Recover access",
};

interface SetUpProps {
  words: typeof firstRun;
  setupKey?: string;
  email?: string;
  error?: OperationError;
}

function SetUp({ words, setupKey, email, error }: SetUpProps) {
  return (
    <SoloLayout title={words.title} lead={words.lead}>
      <ErrorNotice error={error} />
      <Form action="/setup" values={{ key: setupKey }}>
        {!setupKey && <Field label="Set-up key" name="key" autocomplete="off" hint={words.hint} required />}
        <Field label="Email" name="email" type="email" value={email} autocomplete="username" required />
        <NewPassword />
        <Button look="primary">{words.button}</Button>
      </Form>
    </SoloLayout>
  );
}

export const setUpPages = new Hono<TransportEnv>();

setUpPages.get("/setup", async (c) => {
  const words = (await hasPeople(c.var.services)) ? recovery : firstRun;
  return c.html(<SetUp words={words} setupKey={c.req.query("key") || undefined} />);
});

setUpPages.post("/setup", async (c) => {
  const { services } = c.var;
  const { text } = await readForm(c);
  try {
    const email = parseInput(emailAddress, text("email"), "email");
    const password = parseInput(newPassword, text("password"), "password");
    await countAttempt(services, "address", addressOf(c.req.raw));
    await redeemSetupKey(services, text("key").trim(), email, password);
    await refundAttempt(services, "address", addressOf(c.req.raw));
    return redirectWithCookies(c, await openSession(services, c.req.raw, email, password), "/");
  } catch (error) {
    const words = (await hasPeople(services)) ? recovery : firstRun;
    return refuse(c, error, (shown) => {
      const keyRefused = shown.code === "unauthenticated" || shown.code === "conflict";
      return (
        <SetUp words={words} setupKey={keyRefused ? undefined : text("key")} email={text("email")} error={shown} />
      );
    });
  }
});
