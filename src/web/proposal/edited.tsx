import { EDITED } from "../../proposals/baseline.ts";
import type { ProposalReview, ProposalView } from "../../proposals/views.ts";
import { plural } from "../../wording.ts";
import { ActionButton } from "../design/forms.tsx";
import { Card } from "../design/parts.tsx";
import { useMay } from "../page-context.ts";
import { connectorTitle } from "../words.ts";
import { InputFields } from "./effect.tsx";

export const wasEdited = ({ code, editedCount }: ProposalView) => code === EDITED || editedCount !== undefined;

/** The part of a proposal that was not sent, since someone had edited its records. */
export function LeftAsEdited({ review: { unsentInput, proposal, connector } }: { review: ProposalReview }) {
  if (unsentInput === undefined || !wasEdited(proposal)) return null;
  const count = proposal.editedCount ?? 1;
  return (
    <Card
      id="edited"
      title={`${plural(count, "record was", "records were")} edited after the approval`}
      lead={`So that the edit in ${connectorTitle(connector)} is not lost, this was not sent. A new proposal shows the present values.`}
    >
      <InputFields action={proposal.action} input={unsentInput} />
      {useMay("write") && <ActionButton values={{ decision: "again" }}>Propose this again</ActionButton>}
    </Card>
  );
}
