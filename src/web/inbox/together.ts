// Deciding and sending several proposals from the inbox.
import { OperationError } from "../../errors.ts";
import { proposalsDecideMany } from "../../operations/proposals/decide-many.ts";
import { INBOX_SIZE } from "../../proposals/inbox.ts";
import type { Fault } from "../design/fault.tsx";
import { call, type PageContext, type PostedForm } from "../page-context.ts";
import { refusedAmong, sendUpTo } from "../proposal/send.ts";
import { attempt } from "../respond.tsx";

export interface Handled {
  /** The proposals that the form was about, and any that were sent ahead of them. */
  ids: string[];
  /** What only this answer can show, since a refusal and a provider's words are not stored. */
  faults: { proposalId: string; title: string; error: Fault }[];
}

async function send(c: PageContext, form: PostedForm, proposalId: string, before: Handled): Promise<Handled> {
  const { value: results = [], error } = await attempt(
    sendUpTo(c, { connection: form.one("connection") ?? "", proposalId }),
  );
  const refused = refusedAmong(results);
  const faults = [...before.faults];
  if (error) faults.push({ proposalId, title: "Sending did not finish.", error });
  if (refused?.error)
    faults.push({ proposalId: refused.proposalId, title: "One did not go through.", error: refused.error });
  const ids = new Set([...before.ids, ...results.map((each) => each.proposalId)]);
  return { ids: [...ids].slice(0, INBOX_SIZE), faults };
}

export function sendApproved(c: PageContext, form: PostedForm): Promise<Handled> {
  const ids = form.one("proposals")?.split(",") ?? [];
  return send(c, form, ids.at(-1) ?? "", { ids, faults: [] });
}

export async function decideTicked(c: PageContext, form: PostedForm): Promise<Handled> {
  const decisions = form.all("proposal").map((ticked) => {
    const [proposalId, digest] = ticked.split(":");
    return { proposalId, digest };
  });
  if (decisions.length === 0)
    throw new OperationError("invalid_input", "Nothing was ticked.", "Tick the proposals to decide.");
  const sends = form.one("decision") === "approve_and_apply";
  const { results } = await call(c, proposalsDecideMany, {
    decisions,
    decision: sends ? "approve" : form.one("decision"),
  });
  const decided = {
    ids: results.map(({ proposalId }) => proposalId),
    faults: results.flatMap(({ proposalId, error }) =>
      error ? { proposalId, title: "One was not decided.", error } : [],
    ),
  };
  const last = results.findLast(({ error }) => !error);
  return sends && last ? send(c, form, last.proposalId, decided) : decided;
}
