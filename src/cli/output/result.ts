import type { ChangeView, PlanView, RunView, SyncView } from "../../engine/status/views.ts";
import { withCommands } from "../catalogue.ts";
import { notDoneLines, planLines } from "./plan.ts";
import { readLine } from "./progress.ts";
import { fieldLines } from "./table.ts";
import { plainJson, plainValue } from "./terminal.ts";

function resultLines(result: Record<string, unknown>): string[] {
  const next = result.next ? withCommands(plainValue(result.next)) : "";
  if ("planId" in result && "unverified" in result) {
    return planLines({ ...(result as PlanView), next }, (result.sample ?? result.changes ?? []) as ChangeView[]);
  }
  const { notDone, caughtUp } = result as Partial<RunView & SyncView>;
  const fields = { ...result, caughtUp: caughtUp && readLine(caughtUp), notDone: undefined, next: undefined };
  const lines = fieldLines(fields, process.stdout.columns || Number.POSITIVE_INFINITY);
  if (notDone) lines.push("", ...notDoneLines(notDone));
  if (next) lines.push("", `Next: ${next}`);
  return lines.length > 0 ? lines : ["Done."];
}

export function printResult(result: Record<string, unknown>, { json }: { json?: boolean }): void {
  console.log(json ? plainJson(result) : resultLines(result).join("\n"));
}
