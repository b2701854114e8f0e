import type { PropsWithChildren } from "hono/jsx";
import type { RunView, SyncView } from "../../engine/status/views.ts";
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

function Bar({ read, total, children }: PropsWithChildren<{ read: number; total?: number }>) {
  return (
    <>
      <progress
        aria-label="Records read"
        max={total ? Math.max(total, read) : undefined}
        value={total ? read : undefined}
      />
      <div class="row spread">
        <p>{total ? `${number(read)} of about ${plural(total, "record")} read` : `${plural(read, "record")} read`}</p>
        {children}
      </div>
    </>
  );
}

export function Progress({ run }: { run: RunView }) {
  const { read = 0, total } = run.progress ?? {};
  return (
    <>
      <Bar read={read} total={total}>
        {(run.counts.insert + run.counts.update + run.counts.delete > 0 || run.counts.leave > 0) && (
          <CountLine counts={run.counts} tense="done" />
        )}
      </Bar>
      <Wait run={run} />
    </>
  );
}

function Wait({ run }: { run: RunView }) {
  const { waitingFor, waitingUntil } = run.progress ?? {};
  return (
    <>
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

function Idle({ sync: { status, nextRunAt } }: { sync: SyncView }) {
  if (status === "paused") return <>The sync is paused, and the rest waits until it is resumed.</>;
  const cause = status === "failing" || status === "stalled" ? "The last run failed." : "No run is under way.";
  if (!nextRunAt) return <>{cause} “Run now” on the sync's page sends the rest.</>;
  return (
    <>
      {cause} The schedule goes on with the rest <Time at={nextRunAt} />.
    </>
  );
}

/** How far a sync is through its source, over all of its runs so far. */
export function CaughtUp({ sync }: { sync: SyncView }) {
  const { caughtUp = { read: 0 }, lastRun } = sync;
  return (
    <>
      <Bar {...caughtUp} />
      {lastRun?.status === "running" ? (
        <>
          <p class="muted small">It is running now. You can close this page, and it goes on.</p>
          <Wait run={lastRun} />
        </>
      ) : (
        <p class="muted small">
          <Idle sync={sync} />
        </p>
      )}
    </>
  );
}

/** The script keeps this current from one run to the next, and loads `page` when the sync's status changes. */
export function CatchingUp({ sync, page }: { sync: SyncView; page: string }) {
  const live = sync.status === "catching_up" ? `/syncs/${sync.name}/progress` : undefined;
  return (
    <Card
      id="catching-up"
      title="Catching up"
      lead="The sync is on, and has not yet reached the end of its source."
      actions={<a href={page}>Refresh</a>}
    >
      <div class="stack tight" data-live={live} data-then={page}>
        <CaughtUp sync={sync} />
      </div>
    </Card>
  );
}
