import type { RunView } from "../../engine/status/views.ts";
import { number, plural } from "../../wording.ts";
import { CountLine, OpSymbol, ops } from "../approval/counts.tsx";
import { Who } from "../approval/parts.tsx";
import { causeOf } from "../design/fault.tsx";
import { Badge, Table } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useNow } from "../page-context.ts";
import { duration } from "../words.ts";
import { runStatuses } from "./progress.tsx";
import { hasOldValues, hasWritten, RevertInstead, UndoRun } from "./undo.tsx";

export const CHART_RUNS = 30;
const HEIGHT = 100;
const charted = ["insert", "update", "delete", "rejected"] as const;

const sizeOf = ({ counts }: RunView) => charted.reduce((sum, op) => sum + counts[op], 0);

function Bar({ run, slot, largest }: { run: RunView; slot: number; largest: number }) {
  const size = sizeOf(run);
  // A first run is often a thousand times a later one, which a linear scale would flatten to nothing.
  const height = (Math.log1p(size) / Math.log1p(largest)) * HEIGHT;
  let top = HEIGHT;
  return (
    <g>
      <title>{`${runStatuses[run.status][1]}: ${plural(size, "record")}`}</title>
      {charted
        .filter((op) => run.counts[op] > 0)
        .map((op) => {
          const part = (height * run.counts[op]) / size;
          top -= part;
          return <rect class={ops[op].tone} x={slot * 10 + 1} y={top} width="8" height={part} />;
        })}
      <rect
        class={run.status === "failed" ? "danger" : "base"}
        x={slot * 10 + 1}
        y={HEIGHT + 2}
        width="8"
        height={run.status === "failed" ? 8 : 3}
      />
    </g>
  );
}

/** `runs` is newest first. */
export function RunChart({ runs }: { runs: RunView[] }) {
  const largest = Math.max(0, ...runs.map(sizeOf));
  const failed = runs.filter((run) => run.status === "failed").length;
  const summary = `The last ${plural(runs.length, "run")}, oldest first. ${failed ? `${number(failed)} failed, marked in red below the line` : "None failed"}. The tallest bar is ${plural(largest, "record")}, on a logarithmic scale.`;
  return (
    <figure class="stack tight">
      <svg
        class="chart"
        viewBox={`0 0 ${CHART_RUNS * 10} ${HEIGHT + 10}`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Records changed by each run"
      >
        {Array.from({ length: CHART_RUNS - runs.length }, (_, slot) => (
          <rect class="vacant" x={(runs.length + slot) * 10 + 1} y={HEIGHT + 2} width="8" height="3" />
        ))}
        {runs.toReversed().map((run, slot) => (
          <Bar run={run} slot={slot} largest={largest} />
        ))}
      </svg>
      <figcaption class="row spread muted small">
        <span>{summary}</span>
        <span class="row">
          {charted.map((op) => (
            <span>
              <OpSymbol op={op} /> {ops[op].done}
            </span>
          ))}
        </span>
      </figcaption>
    </figure>
  );
}

export function RunTable({ runs }: { runs: RunView[] }) {
  const now = useNow();
  const final = runs.find((run) => run.status !== "running" && hasWritten(run) && !hasOldValues(run, now));
  return (
    <>
      <Table
        rows={runs}
        columns={{
          Started: ({ planId, startedAt }) => {
            const time = <Time at={startedAt} exact />;
            return <span class="unbroken">{planId ? <a href={`/plans/${planId}`}>{time}</a> : time}</span>;
          },
          Result: ({ status }) => <Badge tone={runStatuses[status][0]}>{runStatuses[status][1]}</Badge>,
          Records: (run) => (
            <div class="stack tight">
              <CountLine counts={run.counts} tense="done" />
              {run.heldPlanId && (
                <p class="small">
                  <a href={`/plans/${run.heldPlanId}`}>See what is held</a>
                </p>
              )}
              {run.error && (
                <p class="small muted">
                  <Text text={causeOf(run.error)} />
                </p>
              )}
              <UndoRun run={run} />
            </div>
          ),
          Took: ({ startedAt, endedAt }) =>
            endedAt && <span class="unbroken">{duration(Date.parse(endedAt) - Date.parse(startedAt))}</span>,
          By: ({ startedBy }) => <Who actor={startedBy} />,
        }}
      />
      {final && (
        <p class="muted small">
          A run can be undone only while its old values are kept. <RevertInstead sync={final.sync} />
        </p>
      )}
    </>
  );
}
