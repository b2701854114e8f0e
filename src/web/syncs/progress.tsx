import type { RunView } from "../../engine/status/views.ts";
import { number, plural } from "../../wording.ts";
import { CountLine } from "../approval/counts.tsx";
import { Card, type Tone } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";

/** Long enough for a small run to end, so that its receipt comes at once. */
export const WAIT_SECONDS = 2;

export const runStatuses: Record<RunView["status"], [Tone, string]> = {
  running: ["info", "Running"],
  succeeded: ["good", "Succeeded"],
  failed: ["danger", "Failed"],
  cancelled: ["neutral", "Cancelled"],
  awaiting_approval: ["warn", "Needs approval"],
};

export function Progress({ run }: { run: RunView }) {
  const { read = 0, total, waitingFor, waitingUntil } = run.progress ?? {};
  return (
    <>
      <progress
        aria-label="Records read"
        max={total ? Math.max(total, read) : undefined}
        value={total ? read : undefined}
      />
      <div class="row spread">
        <p>{total ? `${number(read)} of about ${plural(total, "record")} read` : `${plural(read, "record")} read`}</p>
        {run.counts.insert + run.counts.update + run.counts.delete > 0 && (
          <CountLine counts={run.counts} tense="done" />
        )}
      </div>
      {waitingFor && (
        <p class="muted small">
          Waiting for {waitingFor}.{" "}
          {waitingUntil && (
            <>
              It goes on <Time at={waitingUntil} />.
            </>
          )}
        </p>
      )}
    </>
  );
}

/** The script keeps this current, and loads `page` when the run ends. */
export function LiveProgress({ run, page }: { run: RunView; page: string }) {
  return (
    <Card title="Running now" lead="You can close this page. The run goes on." actions={<a href={page}>Refresh</a>}>
      <div class="stack tight" data-live={`/runs/${run.runId}/progress`} data-then={page}>
        <Progress run={run} />
      </div>
    </Card>
  );
}
