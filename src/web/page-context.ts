import type { Context as HonoContext } from "hono";
import { createContext, useContext } from "hono/jsx";
import { z } from "zod";
import type { Context } from "../context.ts";
import { OperationError, parseInput } from "../errors.ts";
import { invoke, type Operation } from "../operations/operation.ts";
import { parseDocument } from "../records/documents.ts";
import { may, type Permission } from "../security/caller.ts";
import { readForm } from "./read-form.ts";
import { requireFirstSending, type SentForm } from "./sent-once.ts";

/** What the sign-in middleware leaves for a page: the context of the person who is signed in. */
export interface PageEnv {
  Variables: { context: Context; sentForm?: SentForm };
}

export type PageContext = HonoContext<PageEnv>;

export const CurrentPageContext = createContext<PageContext | null>(null);

export function usePageContext(): PageContext {
  const context = useContext(CurrentPageContext);
  if (!context) throw new Error("This component is rendered only through showPage or showFragment.");
  return context;
}

/** For leaving out a control that would be refused. The operation makes the real check. */
export const useMay = (permission: Permission) => may(usePageContext().var.context.caller, permission);

export const useNow = () => usePageContext().var.context.services.now();

/** A page number that makes no sense is the first page. */
export function pageNumber(c: PageContext): number {
  const page = Number(c.req.query("page"));
  return Number.isSafeInteger(page) && page > 1 ? page : 1;
}

export type ResultOf<Called extends Operation> = z.output<Called["output"]>;

/** Calls an operation as the person who is signed in. */
export async function call<Input extends z.ZodObject, Output extends z.ZodObject>(
  c: PageContext,
  operation: Operation<Input, Output>,
  input: { [Name in keyof z.input<Input>]?: unknown } = {},
) {
  if (!operation.hints.readOnly) await requireFirstSending(c);
  return invoke(operation, input, c.var.context);
}

/** What a form does. It gives a page, or the address of one. */
export type FormWork = () => Promise<string | Response>;

/** A posted form. A field that is empty counts as not given. */
export async function postedForm(c: PageContext) {
  const { all, text } = await readForm(c);
  const one = (name: string) => text(name) || undefined;
  return {
    all,
    one,
    /** Runs the one of `choices` that a field names. */
    choose(name: string, choices: Record<string, FormWork>) {
      const chosen = parseInput(z.enum(Object.keys(choices)), one(name), name);
      return (choices[chosen] as FormWork)();
    },
  };
}
export type PostedForm = Awaited<ReturnType<typeof postedForm>>;

/** What a person typed into a field that takes JSON. */
export function typedJson(text: string, fault: string): unknown {
  try {
    return parseDocument(text, true);
  } catch {
    throw new OperationError("invalid_input", fault, "Correct it and send the form again.");
  }
}
