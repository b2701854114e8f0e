import type { Context as HonoContext } from "hono";
import type { JSX } from "hono/jsx/jsx-runtime";
import { RateLimited } from "../../access/limits.ts";
import { LONGEST_PASSWORD, type Person, SHORTEST_PASSWORD } from "../../access/passwords.ts";
import type { TransportEnv } from "../../api/request.ts";
import { errorStatus, OperationError } from "../../errors.ts";
import { Field } from "../design/forms.tsx";
import type { PageEnv } from "../page-context.ts";

/** For pages behind the sign-in gate that also need the request's bindings. */
export type AccountEnv = TransportEnv & PageEnv & { Variables: { person: Person } };

/** Shows a refusal on `page`, with the HTTP status of its code. Any other error is thrown again. */
export function refuse(c: HonoContext, error: unknown, page: (error: OperationError) => JSX.Element) {
  if (!(error instanceof OperationError)) throw error;
  if (error instanceof RateLimited) c.header("Retry-After", String(error.seconds));
  return c.html(page(error), errorStatus[error.code]);
}

export function redirectWithCookies(c: HonoContext, headers: Headers, location: string) {
  for (const cookie of headers.getSetCookie()) c.header("Set-Cookie", cookie, { append: true });
  return c.redirect(location, 303);
}

export function NewPassword({ label = "Choose a password" }: { label?: string }) {
  return (
    <Field
      label={label}
      name="password"
      type="password"
      autocomplete="new-password"
      minlength={SHORTEST_PASSWORD}
      maxlength={LONGEST_PASSWORD}
      hint={`At least ${SHORTEST_PASSWORD} characters.`}
      required
    />
  );
}
