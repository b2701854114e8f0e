import type { ChangeView, PlanView } from "../../engine/status/views.ts";
import { withCommands } from "../catalogue.ts";
import { planLines } from "./plan.ts";
import { fieldLines } from "./table.ts";
import { plainJson, plainValue } from "./terminal.ts";

function resultLines(result: Record<string, unknown>): string[] {
  if ("planId" in result && "unverified" in result) {
    return planLines(result as PlanView, (result.sample ?? result.changes ?? []) as ChangeView[]);
  }
  const { next, ...fields } = result;
  const lines = fieldLines(fields, process.stdout.columns || Number.POSITIVE_INFINITY);
  if (next) lines.push("", `Next: ${withCommands(plainValue(next))}`);
  return lines.length > 0 ? lines : ["Done."];
}

export function printResult(result: Record<string, unknown>, { json }: { json?: boolean }): void {
  console.log(json ? plainJson(result) : resultLines(result).join("\n"));
}
