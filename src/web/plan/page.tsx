import type { Child } from "hono/jsx";
import { holdKindOf } from "../../engine/status/holds.ts";
import type { ReviewView, RunView, SyncView } from "../../engine/status/views.ts";
import { isOpenPlan } from "../../engine/status/views.ts";
import { CountTiles, type Op, opNames } from "../approval/counts.tsx";
import { Decision, SkipToDecision } from "../approval/decision.tsx";
import { AgentReason, Asked, Risks, Unavailable } from "../approval/parts.tsx";
import { type RecordQuery, SearchForm, useRecordsLink } from "../approval/search.tsx";
import { Heading } from "../design/layout.tsx";
import { Badge, Card, Code } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { DefinitionCards, Differences } from "../syncs/definition.tsx";
import type { ListNames } from "../syncs/definition-text.ts";
import { ModelCard } from "../syncs/model.tsx";
import { CatchingUp, LiveProgress, runStatuses } from "../syncs/progress.tsx";
import { AllowFromNowOn } from "./allow.tsx";
import { Changes } from "./changes.tsx";
import { Creations } from "./creations.tsx";
import { WhyHeld } from "./held.tsx";
import { KeepOldValues } from "./keep.tsx";
import { NotDone, Receipt } from "./receipt.tsx";
import { RevertOffer } from "./revert.tsx";
import { Afterwards, Drifted, IfNobodyApplies, Standing } from "./standing.tsx";
import { effectOf, headline, isAppliedByName, planRisks, planStatuses } from "./summary.ts";
import { FieldTotals, RejectionTotals } from "./totals.tsx";
import { UndoneRun } from "./undone-run.tsx";

interface PlanPageProps {
  review: ReviewView;
  sync: SyncView;
  query: RecordQuery;
  /** The message of a refusal that stands above the page. */
  alert?: string;
  /** The note of a decision that was refused, so that it is not lost. */
  note?: string;
  /** Whether that decision asked to keep the old values. */
  keep?: boolean;
  /** For an undo: the run that it undoes. */
  undone?: RunView;
  rejected?: Child;
  lists: ListNames;
}

export function PlanPage({ review, sync, query, alert, note, keep, undone, rejected, lists }: PlanPageProps) {
  const { plan, run, definition, replaces, unavailable, counts, notDone } = review;
  const link = useRecordsLink();
  const pending = plan.status === "pending";
  const open = isOpenPlan(plan.status);
  const readable = open && !unavailable;
  const mayTakeBack = useMay("decide") && plan.status === "approved";
  const turnedOn = run && plan.kind === "draft" && definition;
  const held = holdKindOf(plan);
  const isUndo = plan.kind === "undo";
  // A held plan has one kind of change, which its headline counts, and perhaps records that would be skipped after all.
  const tiles = held && opNames.filter((op) => counts[op] + plan.counts[op] > 0);
  // An audit keeps only the records that it would repair.
  const isListed = (op: Op) => plan.kind !== "audit" || op === "insert" || op === "update";
  const here = `/plans/${plan.planId}`;
  const [tone, status] = run && run.status !== "succeeded" ? runStatuses[run.status] : planStatuses[plan.status];
  return (
    <>
      <Heading
        above={
          <>
            <Badge tone={tone}>{status}</Badge>
            {(pending || mayTakeBack) && <SkipToDecision />}
          </>
        }
        title={<Text text={headline(review)} />}
        lead={
          <>
            <Asked actor={plan.createdBy} at={plan.createdAt} /> · <a href={`/syncs/${plan.sync}`}>See the sync</a>
          </>
        }
      />
      <AgentReason reason={plan.reason} />
      {unavailable && open && <Unavailable fault={unavailable} />}
      <Standing review={review} sync={sync} alert={alert} />
      <Afterwards review={review} sync={sync} />
      {!pending && <Drifted review={review} />}
      {turnedOn && sync.caughtUp ? (
        <CatchingUp sync={sync} page={here} />
      ) : (
        run?.status === "running" && <LiveProgress run={run} page={here} />
      )}
      <Receipt plan={plan} run={run} />
      {notDone && <NotDone notDone={notDone} query={query} />}
      {rejected && (
        <div class="stack tight">
          {rejected}
          <p class="muted small">
            That is the sync's list as it is now. It can have records of other runs, and lacks those corrected since.
          </p>
        </div>
      )}
      {open && <RevertOffer plan={plan} draftId={sync.draftId} />}
      {undone && <UndoneRun run={undone} />}
      {open && <WhyHeld review={review} lists={lists} />}
      {!run && (!tiles || tiles.length > 1) && (
        <CountTiles
          only={tiles}
          counts={counts}
          current={query.op}
          link={readable ? (op) => (isListed(op) ? link({ op }) : undefined) : undefined}
        />
      )}
      {open && (
        <Risks title={pending ? "Before you approve" : "What applying it does"} risks={planRisks(review, lists)} />
      )}
      {(open || run) && <Creations plan={plan} connection={review.destination.connection} />}
      {open && definition && replaces && <Differences live={replaces} draft={definition} lists={lists} />}
      {definition && !isUndo && <ModelCard definition={definition} asOf={plan.asOf} />}
      {held !== "clears" && <FieldTotals review={review} linked={readable} />}
      <RejectionTotals plan={plan} linked={readable} />
      {readable && <Changes review={review} query={query} isListed={isListed} />}
      {plan.kind === "draft" && definition && <DefinitionCards definition={definition} lists={lists} />}
      {!isUndo &&
        review.queries?.map(({ connection, name, sql }) => (
          <Card title={`The query ${name}`} lead={`The SQL that reads the records from ${connection}.`}>
            <Code text={sql} />
          </Card>
        ))}
      {pending && (
        <Decision
          digest={review.digest}
          effect={unavailable ? undefined : effectOf(review)}
          destructive={counts.delete > 0}
          option={
            <>
              <KeepOldValues review={review} checked={keep} />
              <AllowFromNowOn plan={plan} />
            </>
          }
          later={
            <>
              “Approve for later” writes nothing now: it lets the agent apply the plan.{" "}
              <IfNobodyApplies review={review} sync={sync} />
            </>
          }
          note={note}
          freshness={
            <>
              {unavailable
                ? "Nothing could be checked."
                : isAppliedByName(plan)
                  ? "These values were read just now, and are read again when the plan is applied."
                  : "These values were read just now and checked against the plan."}{" "}
              It expires <Time at={plan.expiresAt} />.
            </>
          }
        />
      )}
      {mayTakeBack && (
        <Decision
          digest={review.digest}
          revocable
          note={note}
          freshness="Until the plan is applied, you can take the approval back, so that it waits again, or reject it."
        />
      )}
      {pending && <Drifted review={review} />}
      {(readable || notDone) && <SearchForm query={query} />}
    </>
  );
}
