import { z } from "zod";
import { saveSync } from "../../engine/definition/save.ts";
import { errorView, OperationError } from "../../errors.ts";
import { definition } from "../../state/definition.ts";
import { defineOperation, invoke } from "../operation.ts";
import { syncsDryRun } from "./dry-run.ts";

export const syncsSave = defineOperation({
  id: "syncs.save",
  title: "Save a sync",
  description:
    "Checks a whole sync definition and saves it as a draft. A live revision keeps running until a person approves a plan of the draft.",
  needs: "write",
  hints: { readOnly: false, destructive: false, idempotent: true, openWorld: true },
  input: definition.extend({ plan: z.boolean().optional().describe("Also dry-run it") }),
  output: z.object({
    name: z.string(),
    status: z.enum(["draft", "live"]),
    warnings: z.array(z.string()).optional(),
    replacedDraft: definition.optional(),
    plan: syncsDryRun.output.optional(),
    /** Why the draft could not be planned. It is saved all the same. */
    planError: errorView.optional(),
    next: z.string(),
  }),
  async handler({ plan: plans, ...given }, context) {
    const { name } = given;
    const { status, replacedDraft, warnings } = await saveSync(context.services, context.caller, given);
    const saved = { name, status, warnings: warnings.length > 0 ? warnings : undefined, replacedDraft };
    if (status === "live")
      return {
        ...saved,
        next: "Nothing: it matches the live revision, so only the schedule and description are updated.",
      };
    if (!plans) return { ...saved, next: "Call syncs.dryRun, and give a person its approvalUrl." };
    try {
      // The plan's warnings are among those of the save.
      const { warnings: _, ...plan } = await invoke(syncsDryRun, { sync: name }, context);
      return { ...saved, plan, next: "Give a person the plan's approvalUrl." };
    } catch (error) {
      if (!(error instanceof OperationError)) throw error;
      return {
        ...saved,
        planError: error.toJSON(),
        next: "The draft is saved. Fix the cause in planError, and call syncs.dryRun.",
      };
    }
  },
});
