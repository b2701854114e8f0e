import type { Child } from "hono/jsx";
import { errorStatus, OperationError, type PublicError } from "../errors.ts";
import { Layout, type Section } from "./design/layout.tsx";
import { ErrorNotice } from "./design/parts.tsx";
import { CurrentVisit, type Visit } from "./visit.ts";

/** What came of the form that was just posted. */
export interface Outcome {
  error?: PublicError;
  notice?: Child;
}

export function showFragment(c: Visit, content: Child, error?: PublicError) {
  const fragment = <CurrentVisit.Provider value={c}>{content}</CurrentVisit.Provider>;
  return c.html(fragment, error ? errorStatus[error.code] : 200);
}

export function showPage(
  c: Visit,
  { title, section, error, notice }: { title: string; section?: Section } & Outcome,
  content: Child,
) {
  const page = (
    <Layout title={title} section={section} person={c.var.context.caller.name}>
      <ErrorNotice error={error} />
      {notice}
      {content}
    </Layout>
  );
  return showFragment(c, page, error);
}

/** The result of `work`, or its refusal, for a page that goes on either way. */
export async function attempt<T>(
  work: Promise<T>,
): Promise<{ value: T; error?: never } | { value?: never; error: PublicError }> {
  try {
    return { value: await work };
  } catch (error) {
    if (error instanceof OperationError) return { error: error.toJSON() };
    throw error;
  }
}

/** Runs a form's work, which gives the address to go to. If it is refused, the page is shown again with the cause. */
export async function submit(
  c: Visit,
  again: (outcome: Outcome) => Promise<Response> | Response,
  work: () => Promise<string>,
) {
  const { value, error } = await attempt(work());
  return error ? again({ error }) : c.redirect(value, 303);
}
