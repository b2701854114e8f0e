import type { ChangeView, PlanView, ReviewView, RunView, SyncView } from "../../engine/status/views.ts";
import { readBackText } from "../../state/read-back.ts";
import { withCommands } from "../catalogue.ts";
import { notDoneLines, planLines } from "./plan.ts";
import { readLine } from "./progress.ts";
import { fieldLines } from "./table.ts";
import { plainJson, plainValue } from "./terminal.ts";

/** The plan with one page of its records, and with the counts that were read live. */
function reviewLines({ plan, counts, changes, outdated, unavailable, notDone }: ReviewView): string[] {
  return [
    ...planLines({ ...plan, counts, next: withCommands(plainValue(plan.next)) }, changes),
    ...(outdated ? ["Too much has changed since it was made, so an apply would be refused."] : []),
    ...(unavailable ? [`The live values could not be read: ${plainValue(unavailable.message)}`] : []),
    ...(notDone ? ["", ...notDoneLines(notDone)] : []),
  ];
}

function resultLines(result: Record<string, unknown>): string[] {
  if ("plan" in result && "changes" in result) return reviewLines(result as ReviewView);
  const next = result.next ? withCommands(plainValue(result.next)) : "";
  if ("planId" in result && "unverified" in result) {
    return planLines({ ...(result as PlanView), next }, (result.sample ?? []) as ChangeView[]);
  }
  const { notDone, caughtUp, readBack, undoUntil, runId, sync } = result as Partial<RunView & SyncView>;
  const fields = {
    ...result,
    caughtUp: caughtUp && readLine(caughtUp),
    readBack: undefined,
    undoUntil: undefined,
    notDone: undefined,
    next: undefined,
  };
  const lines = fieldLines(fields, process.stdout.columns || Number.POSITIVE_INFINITY);
  if (readBack) lines.push("", plainValue(`Read back: ${readBackText(readBack)}`));
  if (undoUntil && Date.parse(undoUntil) > Date.now())
    lines.push(
      "",
      plainValue(`It can be undone until ${undoUntil}: countersign syncs dry-run ${sync} --undo ${runId}`),
    );
  else if (undoUntil) lines.push("", plainValue(`Its old values were kept until ${undoUntil}, and are gone.`));
  if (notDone) lines.push("", ...notDoneLines(notDone));
  if (next) lines.push("", `Next: ${next}`);
  return lines.length > 0 ? lines : ["Done."];
}

export function printResult(result: Record<string, unknown>, { json }: { json?: boolean }): void {
  console.log(json ? plainJson(result) : resultLines(result).join("\n"));
}
