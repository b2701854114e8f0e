import { type ErasureEffect, SENT_EFFECTS } from "../../connectors/contract/people.ts";
import type { PartView, StepView } from "../../proposals/erasure/views.ts";
import { plural } from "../../wording.ts";
import { Badge, Card, type Tone } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { accountName, reasonText } from "../words.ts";

type Labels = Record<ErasureEffect, [Tone, string]>;

const planned: Labels = {
  delete: ["danger", "Delete"],
  anonymise: ["danger", "Anonymise"],
  request: ["danger", "Ask the provider"],
  follows: ["neutral", "Follows"],
  keep: ["info", "Keep the opt-out"],
  by_hand: ["warn", "By hand"],
};

const remaining: Labels = {
  ...planned,
  delete: ["warn", "Not deleted"],
  anonymise: ["warn", "Not anonymised"],
  request: ["warn", "Not erased yet"],
  keep: ["info", "Opt-out kept"],
};

const outcomes: Record<NonNullable<PartView["outcome"]>, [Tone, string]> = {
  done: ["good", "Sent"],
  waiting: ["warn", "Waiting"],
  failed: ["danger", "Failed"],
  changed: ["danger", "Not sent: the connection has changed"],
};

/** An id that has a space already names its column. */
function idsText(ids: string[], records: number): string {
  const named = ids.map((id) => (id.includes(" ") ? id : `id ${id}`));
  return `(${named.join("; ")}${ids.length < records ? " and others" : ""})`;
}

function Steps({ title, steps, labels }: { title?: string; steps: StepView[]; labels: Labels }) {
  if (steps.length === 0) return null;
  return (
    <div class="stack">
      {title && <h3>{title}</h3>}
      {steps.map(({ stream, effect, records, note, ids }) => (
        <div class="stack tight">
          <p>
            <Badge tone={labels[effect][0]}>{labels[effect][1]}</Badge>{" "}
            <strong>
              <Text text={`${plural(records, "record")} in ${stream}`} />
            </strong>{" "}
            {ids.length > 0 && (
              <span class="muted small">
                <Text text={idsText(ids, records)} />
              </span>
            )}
          </p>
          <p class="muted">
            <Text text={note} />
          </p>
        </div>
      ))}
    </div>
  );
}

/** One connection's plan, or its receipt. */
export function ErasurePart({ part }: { part: PartView }) {
  const { connection, steps, outcome, proposalId, reason, remains } = part;
  const [tone, label] = outcome ? outcomes[outcome] : [];
  const sent = steps.filter(({ effect }) => SENT_EFFECTS.includes(effect));
  return (
    <Card
      title={<Text text={`${connection}: ${accountName(part)}`} />}
      actions={label && <Badge tone={tone}>{label}</Badge>}
      lead={
        reason && (
          <>
            {reasonText(reason)}. {proposalId && <a href={`/proposals/${proposalId}`}>See its proposal</a>}
          </>
        )
      }
    >
      <Steps title={remains && "Approved"} steps={remains ? sent : steps} labels={planned} />
      <Steps title="Remains" steps={remains ?? []} labels={remaining} />
      {remains?.length === 0 && <p>A new search found nothing of theirs here.</p>}
    </Card>
  );
}
