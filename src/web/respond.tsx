import type { Child } from "hono/jsx";
import { answer, errorStatus, type PublicError } from "../errors.ts";
import { adviceOf } from "./design/fault.tsx";
import { Heading, Layout, type Section } from "./design/layout.tsx";
import { ErrorNotice, Notice } from "./design/parts.tsx";
import { CurrentPageContext, type FormWork, type PageContext } from "./page-context.ts";

/** What came of the form that was just posted. */
export interface Outcome {
  error?: PublicError;
  notice?: Child;
}

/**
 * An address carries only the key of a confirmation, never its text, so a link cannot make a page say anything else.
 */
const confirmations = new Map([
  ["saved", "Saved."],
  ["repeated", "That form had already been sent, so nothing was done a second time."],
  ["deleted", "Deleted."],
  ["delivered", "No message is left to send."],
  ["removed", "Removed."],
  ["revoked", "Revoked. It no longer works."],
  ["discard_draft", "The draft is discarded."],
  ["already_live", "That version is the same as the live one, so there is nothing to plan."],
  ["no_longer_held", "Those changes are no longer held, so nothing is left to decide."],
  ["nothing_held", "No deletes are held now, so nothing is left to decide."],
  ["retry_rejected", "The rejected records will be tried again on the next run."],
  ["reset_cursor", "The next run reads the source from the start."],
  ["resend", "It will be sent again on the next run."],
]);

export function showFragment(c: PageContext, content: Child, error?: PublicError) {
  const fragment = <CurrentPageContext.Provider value={c}>{content}</CurrentPageContext.Provider>;
  return c.html(fragment, error ? errorStatus[error.code] : 200);
}

interface PageOptions extends Outcome {
  title: string;
  section?: Section;
  /** An error that the content shows itself. */
  refusal?: PublicError;
}

export function showPage(c: PageContext, { title, section, error, notice, refusal }: PageOptions, content: Child) {
  const done = c.req.method === "GET" && confirmations.get(c.req.query("done") ?? "");
  const page = (
    <Layout title={title} section={section} person={c.var.context.caller.name}>
      <ErrorNotice error={error} />
      {notice}
      {done && <Notice tone="good" title={done} />}
      {content}
    </Layout>
  );
  return showFragment(c, page, error ?? refusal);
}

/** The result of `work`, or its refusal, for a page that goes on either way. */
export function attempt<T>(
  work: Promise<T>,
): Promise<{ value: T; error?: never } | { value?: never; error: PublicError }> {
  return answer(() => work);
}

/** Runs a form's work. After a refusal, `again` shows the form with the cause. */
export async function submit(c: PageContext, again: (outcome: Outcome) => Promise<Response>, work: FormWork) {
  const { value, error } = await attempt(Promise.try(work));
  if (error) return again({ error });
  return typeof value === "string" ? c.redirect(value, 303) : value;
}

const faultTitles: Partial<Record<PublicError["code"], string>> = {
  not_found: "This was not found",
  forbidden: "This page is for another role",
};

/** A page that could not be made at all. */
export function showFault(c: PageContext, error: PublicError) {
  const title = faultTitles[error.code] ?? "This page could not be shown";
  const page = (
    <Layout title={title} person={c.var.context.caller.name}>
      <Heading
        title={title}
        lead={
          error.code === "forbidden"
            ? "Ask an admin if you need it."
            : `${error.message} ${error.code === "not_found" ? "" : adviceOf(error)}`
        }
      />
      <a href="/">Go to the inbox</a>
    </Layout>
  );
  return showFragment(c, page, error);
}
