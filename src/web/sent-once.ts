// Sending the same form twice acts once. Each form carries a random id, and the first operation that changes anything claims it.
import type { Context as HonoContext, MiddlewareHandler } from "hono";
import { claimForm, releaseForm } from "../access/attempts.ts";
import type { Context } from "../context.ts";
import { OperationError } from "../errors.ts";

export const FORM_ID = "_form";

/** A form that only reads, such as a search, stays `unclaimed` and can be sent again. */
type Claim = "unclaimed" | "claimed" | "repeated";

export interface SentForm {
  /** The person, the address and every field. A form that was edited after Back is therefore a new one. */
  content: string;
  claim?: Promise<Claim>;
}

type Env = { Variables: { context: Context; sentForm?: SentForm } };

export const actOnce: MiddlewareHandler<Env> = async (c, next) => {
  const fields = c.req.method === "POST" ? await c.req.formData().catch(() => undefined) : undefined;
  if (!fields?.has(FORM_ID)) return next();
  const { services, caller } = c.var.context;
  const form: SentForm = { content: JSON.stringify([caller.id, c.req.path, [...fields]]) };
  c.set("sentForm", form);
  await next();
  const claim = (await form.claim) ?? "unclaimed";
  if (claim === "repeated") c.res = c.redirect(`${c.req.path}?done=repeated`, 303);
  else if (claim === "claimed" && c.res.status >= 400) await releaseForm(services, form.content);
};

/** To be called before each change. It throws if an earlier request has acted on the same form. */
export async function requireFirstSending({ var: { context, sentForm } }: HonoContext<Env>): Promise<void> {
  if (!sentForm) return;
  sentForm.claim ??= claimForm(context.services, sentForm.content).then((isNew) => (isNew ? "claimed" : "repeated"));
  if ((await sentForm.claim) === "repeated") throw new OperationError("conflict", "This form has been sent already.");
}
