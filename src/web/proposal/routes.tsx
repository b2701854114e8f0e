import { Hono } from "hono";
import { proposalsDecide } from "../../operations/proposals/decide.ts";
import { proposeOperation } from "../../operations/proposals/propose.ts";
import { proposalsReview } from "../../operations/proposals/review.ts";
import { proposalsSettle } from "../../operations/proposals/settle.ts";
import { recordsApplyErasure } from "../../operations/records/apply-erasure.ts";
import { isErasure } from "../../proposals/erasure/views.ts";
import { recordQuery } from "../approval/search.tsx";
import { refusalFor } from "../approval/words.ts";
import { ErrorNotice } from "../design/parts.tsx";
import { messageHeaders } from "../headers.ts";
import { call, type PageContext, type PageEnv, postedForm } from "../page-context.ts";
import { ErasurePage } from "../records/erasure-page.tsx";
import { type Outcome, showPage, submit } from "../respond.tsx";
import { findConnector } from "../words.ts";
import { ProposalPage } from "./page.tsx";

async function showProposal(c: PageContext, proposalId: string, outcome?: Outcome, note?: string) {
  const { reason: _reason, changed: _changed, ...query } = recordQuery(c);
  const review = await call(c, proposalsReview, { proposalId, ...query });
  // Browsers keep titles in their history, so this one holds no customer's name.
  const page = { title: `Proposal for ${review.proposal.connection}`, section: "Inbox" as const, ...outcome };
  if (isErasure(review)) return showPage(c, page, <ErasurePage review={review} note={note} />);
  return showPage(c, page, <ProposalPage review={review} query={query} note={note} />);
}

/** The request key makes a second click lead to the same new proposal. */
async function proposeAgain(c: PageContext, proposalId: string) {
  const { proposal, connector: id, unsentInput: input } = await call(c, proposalsReview, { proposalId });
  const connector = findConnector(id);
  if (!connector || input === undefined) return `/proposals/${proposalId}`;
  const { connection, action, reason } = proposal;
  const request = { connection, action, input, reason, requestKey: `again ${proposalId}` };
  return `/proposals/${(await call(c, proposeOperation(connector), request)).proposalId}`;
}

export const proposalRoutes = new Hono<PageEnv>()
  .get("/:id", (c) => showProposal(c, c.req.param("id")))
  .get("/:id/message", async (c) => {
    const { preview } = await call(c, proposalsReview, { proposalId: c.req.param("id") });
    return c.html(preview?.message?.html ?? "The message could not be read. Load the page again.", 200, messageHeaders);
  })
  .post("/:id", async (c) => {
    const [proposalId, form] = [c.req.param("id"), await postedForm(c)];
    const [digest, decision, note] = ["digest", "decision", "note"].map(form.one);
    const receipt = `/proposals/${proposalId}`;
    const settle = (outcome: string) => async () => {
      await call(c, proposalsSettle, { proposalId, outcome, note });
      return receipt;
    };
    const decide = async () => {
      const { apply } = await call(c, proposalsDecide, { proposalId, digest, decision, note });
      // The provider's own words are never stored, so this answer is the one chance to show them.
      // An unknown outcome is left to its own question: advice to try again could make the write land twice.
      const error = apply?.results.find((result) => result.error && result.status !== "unknown")?.error;
      if (error) return showProposal(c, proposalId, { notice: <ErrorNotice error={error} /> });
      return apply?.waitingOn && apply.waitingOn.proposalId !== proposalId ? `${receipt}?done=queued` : receipt;
    };
    return submit(
      c,
      ({ error }) => showProposal(c, proposalId, { error: refusalFor(error) }, note),
      () =>
        form.choose("decision", {
          approve: decide,
          approve_and_apply: decide,
          reject: decide,
          again: () => proposeAgain(c, proposalId),
          finish: () => call(c, recordsApplyErasure, { proposalId }).then(() => receipt),
          landed: settle("applied"),
          lost: settle("failed"),
        }),
    );
  });
