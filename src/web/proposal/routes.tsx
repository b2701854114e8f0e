import { Hono } from "hono";
import { proposalsDecide } from "../../operations/proposals/decide.ts";
import { proposeOperation } from "../../operations/proposals/propose.ts";
import { proposalsReview } from "../../operations/proposals/review.ts";
import { proposalsSettle } from "../../operations/proposals/settle.ts";
import { recordsApplyErasure } from "../../operations/records/apply-erasure.ts";
import { isErasure } from "../../proposals/erasure/views.ts";
import type { ApplyView, ProposalView } from "../../proposals/views.ts";
import { recordQuery } from "../approval/search.tsx";
import { refusalFor } from "../approval/words.ts";
import { ErrorNotice, Notice } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { messageHeaders } from "../headers.ts";
import { call, type PageContext, type PageEnv, postedForm } from "../page-context.ts";
import { ErasurePage } from "../records/erasure-page.tsx";
import { type Outcome, showPage, submit } from "../respond.tsx";
import { readProposal } from "../state.ts";
import { findConnector } from "../words.ts";
import { ProposalPage } from "./page.tsx";
import { refusedAmong, sendUpTo } from "./send.ts";
import { summaryOf } from "./summary.ts";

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

/** The provider's own words are never stored, so this answer is the one chance to show them. */
async function send(c: PageContext, target: Pick<ProposalView, "connection" | "proposalId">, begun?: ApplyView) {
  const { proposalId } = target;
  const refused = refusedAmong(await sendUpTo(c, target, begun));
  if (!refused) return `/proposals/${proposalId}`;
  if (refused.proposalId === proposalId)
    return showProposal(c, proposalId, { notice: <ErrorNotice error={refusalFor(refused.error)} /> });
  const earlier = await readProposal(c, refused.proposalId);
  const notice = (
    <Notice tone="warn" title="This one was not sent, since an earlier proposal did not go through.">
      <a href={`/proposals/${earlier.proposalId}`}>
        <Text text={summaryOf(earlier)} />
      </a>
      : <Text text={refusalFor(refused.error)?.message ?? ""} />
    </Notice>
  );
  return showProposal(c, proposalId, { notice });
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
      const { apply, connection } = await call(c, proposalsDecide, { proposalId, digest, decision, note });
      return apply ? send(c, { connection, proposalId }, apply) : receipt;
    };
    return submit(
      c,
      ({ error }) => showProposal(c, proposalId, { error: refusalFor(error) }, note),
      () =>
        form.choose("decision", {
          approve: decide,
          approve_and_apply: decide,
          reject: decide,
          send: async () => send(c, await readProposal(c, proposalId)),
          again: () => proposeAgain(c, proposalId),
          finish: () => call(c, recordsApplyErasure, { proposalId }).then(() => receipt),
          landed: settle("applied"),
          lost: settle("failed"),
        }),
    );
  });
