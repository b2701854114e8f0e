import { shortfallVerbs } from "../../engine/mapping/reasons.ts";
import { holdKindOf, holds } from "../../engine/status/holds.ts";
import type { PlanView, ReviewView, RunView } from "../../engine/status/views.ts";
import type { ActorView } from "../../security/caller.ts";
import { readBackText } from "../../state/read-back.ts";
import { number, percent, plural } from "../../wording.ts";
import { type Op, OpSymbol, opNames, ops } from "../approval/counts.tsx";
import { Quote, Who } from "../approval/parts.tsx";
import { RecordItem, recordLabel } from "../approval/record.tsx";
import { type RecordQuery, RecordSearch } from "../approval/search.tsx";
import { refusalFor, skipText } from "../approval/words.ts";
import { Card, ErrorNotice, Facts, Notice } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useNow } from "../page-context.ts";
import { hasOldValues, hasWritten, RevertInstead, UndoRun } from "../syncs/undo.tsx";
import { duration } from "../words.ts";

function PlannedAgainstActual({ plan, run }: { plan: PlanView; run: RunView }) {
  const extras = Object.entries({
    "Left for the next run": run.counts.deferred,
    Failed: run.counts.failed,
    "Invalid values left out": run.counts.invalid ?? 0,
  });
  const isShown = (op: Op) => {
    if (op === "insert" || op === "update") return !holdKindOf(plan) || plan.counts[op] + run.counts[op] > 0;
    // The apply of an audit does not read the records that need no repair.
    return run.counts[op] > 0 || (plan.kind !== "audit" && plan.counts[op] > 0);
  };
  return (
    <table class="compact figures">
      <thead>
        <tr>
          <th scope="col">Records</th>
          <th scope="col">Planned</th>
          <th scope="col">Actual</th>
        </tr>
      </thead>
      <tbody>
        {opNames.filter(isShown).map((op) => (
          <tr>
            <th scope="row">
              <OpSymbol op={op} /> {ops[op].done}
            </th>
            <td>{number(plan.counts[op])}</td>
            <td>
              {plan.counts[op] === run.counts[op] ? (
                number(run.counts[op])
              ) : (
                <mark class="warn">{number(run.counts[op])}</mark>
              )}
            </td>
          </tr>
        ))}
        {extras
          .filter(([, count]) => count > 0)
          .map(([label, count]) => (
            <tr>
              <th scope="row">{label}</th>
              <td>0</td>
              <td>
                <mark class="warn">{number(count)}</mark>
              </td>
            </tr>
          ))}
      </tbody>
    </table>
  );
}

function Signed({ by, at }: { by: ActorView; at: string }) {
  return (
    <>
      <Who actor={by} />
      <p class="muted small">
        <Time at={at} exact />
      </p>
    </>
  );
}

function WayBack({ run }: { run: RunView }) {
  if (hasOldValues(run, useNow())) return <UndoRun run={run} />;
  return (
    <p>
      {run.undoUntil ? (
        <>
          No longer possible: the old values were kept until <Time at={run.undoUntil} exact />.
        </>
      ) : (
        "Not possible, since this run kept no old values."
      )}{" "}
      <RevertInstead sync={run.sync} />
    </p>
  );
}

export function Receipt({ plan, run }: { plan: PlanView; run?: RunView }) {
  const { decision, hold } = plan;
  const held = holdKindOf(plan);
  const readBack = run?.readBack;
  const arrived = readBack && readBack.asSent === readBack.checked;
  const isUndoShown = run && run.status !== "running" && plan.kind !== "undo" && (hasWritten(run) || run.undoUntil);
  if ((!decision && !run) || plan.status === "stale" || plan.status === "expired") return null;
  return (
    <Card title="Receipt" id="receipt">
      <ErrorNotice error={refusalFor(run?.error)} />
      {run?.approvalUrl && (
        <Notice tone="warn" title="Some changes were held back.">
          <a href={run.approvalUrl}>Review them</a>
        </Notice>
      )}
      {readBack && !arrived && (
        <Notice tone="warn" title="Some records did not arrive as they were sent.">
          <Text text={readBackText(readBack)} /> <a href={`/syncs/${plan.sync}`}>See the sync</a>
        </Notice>
      )}
      <Facts
        facts={{
          [plan.status === "rejected" ? "Rejected by" : "Approved by"]: decision && (
            <Signed by={decision.by} at={decision.at} />
          ),
          "From now on":
            decision?.allow &&
            held &&
            hold &&
            `The daily limit for ${holds[held].many} is ${percent(hold.allows)}${run ? "" : ", once this is applied"}`,
          "Applied by": run && <Signed by={run.startedBy} at={run.startedAt} />,
          Took: run?.endedAt && duration(Date.parse(run.endedAt) - Date.parse(run.startedAt)),
          "Read back": arrived && readBackText(readBack),
          Undo: isUndoShown && <WayBack run={run} />,
        }}
      />
      {decision?.note && <Quote caption="Note for the agent" text={decision.note} />}
      {run && run.status !== "running" && <PlannedAgainstActual plan={plan} run={run} />}
    </Card>
  );
}

export function NotDone({ notDone, query }: { notDone: NonNullable<ReviewView["notDone"]>; query: RecordQuery }) {
  const items = notDone.records.map((record) => (
    <RecordItem
      op="skipped"
      label={record.key || record.match ? recordLabel(record) : "A record that is no longer known"}
      outcome={`Not ${shortfallVerbs[record.op]}`}
    >
      <p>
        <Text text={skipText(record.reason, record.why)} />
      </p>
    </RecordItem>
  ));
  return (
    <RecordSearch
      title="Planned, and not done"
      lead={`The apply left out ${plural(notDone.total, "record")} that the plan counted.`}
      items={items}
      matching={notDone.matching}
      query={{ search: query.search, page: query.page }}
    />
  );
}
