import type { StartView } from "../../engine/status/views.ts";
import { call, type Target } from "../client.ts";
import { exitCodes, Failure } from "../failure.ts";
import { progressLine, showProgress } from "../output/progress.ts";

/** Starts a run and follows it to its end. The run does not depend on this process. */
export async function followRun(target: Target, operation: string, input: object): Promise<StartView> {
  let run = await call<StartView>(target, operation, { ...input, waitSeconds: 0 });
  const { runId } = run;
  const lookUp = `The run goes on. See it with: countersign state get ${runId}`;
  process.once("SIGINT", () => {
    console.error(`\n${lookUp}`);
    process.exit(130);
  });
  try {
    while (run.status === "running") {
      showProgress(progressLine(run));
      run = await call<StartView>(target, "state.get", { id: runId, waitSeconds: 1 });
    }
  } catch (error) {
    throw error instanceof Failure ? new Failure(error.code, error.message, lookUp) : error;
  } finally {
    showProgress("");
  }
  const { kind: _kind, id: _id, ...view } = run as StartView & { kind?: string; id?: string };
  return view;
}

const byStatus: Record<string, number> = {
  awaiting_approval: exitCodes.waiting,
  running: exitCodes.running,
  applying: exitCodes.running,
  failed: exitCodes.failed,
  cancelled: exitCodes.failed,
  unknown: exitCodes.failed,
};

interface Work {
  status?: string;
  results?: { status: string; error?: unknown }[];
  waitingOn?: unknown;
}

/** The exit code of an apply or a run: 0 only if the work is done. */
export function exitCodeOfWork({ status = "", results = [], waitingOn }: Work): number {
  const unfinished = results.map((each) => byStatus[each.status] ?? (each.error ? exitCodes.failed : 0)).find(Boolean);
  return byStatus[status] ?? unfinished ?? (waitingOn ? exitCodes.waiting : 0);
}
