import type { RunView } from "../../engine/status/views.ts";
import { ActionButton } from "../design/forms.tsx";
import { Time } from "../design/time.tsx";
import { useMay, useNow } from "../page-context.ts";

export const hasOldValues = ({ undoUntil }: RunView, now: number) =>
  undoUntil !== undefined && Date.parse(undoUntil) > now;

export const hasWritten = ({ counts }: RunView) => counts.insert + counts.update + counts.delete + counts.leave > 0;

/** The button makes a plan, and writes nothing. */
export function UndoRun({ run }: { run: RunView }) {
  const [now, mayPlan] = [useNow(), useMay("write")];
  if (!run.undoUntil || !hasOldValues(run, now) || run.status === "running") return null;
  return (
    <div class="row">
      {mayPlan && (
        <ActionButton small action={`/syncs/${run.sync}`} values={{ intent: "undo", runId: run.runId }}>
          Undo
        </ActionButton>
      )}
      <span class="muted small">
        {mayPlan ? "Possible" : "Can be undone"} until <Time at={run.undoUntil} exact />
      </span>
    </div>
  );
}

export function RevertInstead({ sync }: { sync: string }) {
  return (
    <>
      To go back to an earlier definition, see <a href={`/syncs/${sync}#history`}>the sync's history</a>.
    </>
  );
}
