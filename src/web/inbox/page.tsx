import type { PlanView, SyncSummary } from "../../engine/status/views.ts";
import { needsPerson } from "../../proposals/standing.ts";
import type { ProposalView, WaitingView } from "../../proposals/views.ts";
import { number, plural } from "../../wording.ts";
import { Heading } from "../design/layout.tsx";
import { Card, Empty, QueueItem } from "../design/parts.tsx";
import { Health, Route } from "../syncs/list.tsx";
import { PlanItem } from "./plan-item.tsx";
import { Queue } from "./queue.tsx";
import { Results } from "./results.tsx";

export interface Waiting {
  plans: PlanView[];
  proposals: WaitingView[];
  /** How many proposals are open, shown or not. */
  total: number;
  /** The proposals that were just decided or sent together. */
  included?: ProposalView[];
  /** The syncs that go no further without a person. */
  troubled: SyncSummary[];
}

export function Inbox({ plans, proposals, total, included = [], troubled }: Waiting) {
  const decisions = plans.length + proposals.filter(needsPerson).length;
  const hidden = total - proposals.length;
  const isEmpty = plans.length + total + troubled.length === 0;
  return (
    <>
      <Heading
        title="Inbox"
        lead={
          decisions > 0
            ? `${hidden > 0 ? "At least " : ""}${plural(decisions, "request waits", "requests wait")} for a decision.`
            : !isEmpty && hidden === 0 && "Nothing waits for a decision."
        }
      />
      <Results proposals={included} />
      {isEmpty && (
        <Card>
          <Empty icon="good" title="Nothing waits for a decision">
            When an agent asks to change something, it appears here. What was decided is in the{" "}
            <a href="/activity">activity</a>. <a href="/start">Connect an agent</a>
          </Empty>
        </Card>
      )}
      {plans.length > 0 && (
        <Card title="Plans">
          <ol class="queue">
            {plans.map((plan) => (
              <PlanItem plan={plan} />
            ))}
          </ol>
        </Card>
      )}
      {[...Map.groupBy(proposals, ({ connection }) => connection)].map(([connection, queue]) => (
        <Queue connection={connection} proposals={queue} />
      ))}
      {hidden > 0 && <p class="muted">{number(hidden)} later proposals appear as these are decided and applied.</p>}
      {troubled.length > 0 && (
        <Card title="Syncs that need attention">
          <ul class="queue">
            {troubled.map((sync) => (
              <QueueItem href={`/syncs/${sync.name}`} title={sync.name}>
                <div class="row">
                  <Health sync={sync} />
                  <span class="muted small">
                    <Route sync={sync} />
                  </span>
                </div>
              </QueueItem>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
