import { z } from "zod";
import type { Context } from "../../context.ts";
import { revertSync } from "../../engine/definition/revert.ts";
import { type Saved, saveSync } from "../../engine/definition/save.ts";
import { withOffer } from "../../engine/status/present.ts";
import { revertView } from "../../engine/status/views.ts";
import { errorView, OperationError, parseInput } from "../../errors.ts";
import { definition } from "../../state/definition.ts";
import type { Revert } from "../../state/schema/syncs.ts";
import { defineOperation, invoke } from "../operation.ts";
import { syncsDryRun } from "./dry-run.ts";

/** A whole definition, or a name and `revert`. Clients take no union at the top of a tool's schema. */
const request = definition.partial({ source: true, destination: true, mapping: true }).extend({
  revert: z.int().min(1).optional().describe("With name alone: draft this earlier revision"),
  clear: z.boolean().optional(),
});

function save(
  { revert, clear, ...given }: z.infer<typeof request>,
  { services, caller }: Context,
): Promise<Saved & { revert?: Revert }> {
  if (revert === undefined) {
    if (clear) throw new OperationError("invalid_input", "clear: only a revert takes it.", "Leave it out.");
    return saveSync(services, caller, parseInput(definition, given));
  }
  const [stray] = Object.entries(given).find(([name, value]) => name !== "name" && value !== undefined) ?? [];
  if (!stray) return revertSync(services, caller, { name: given.name, revert, clear });
  const next = "Give name and revert alone, or a whole definition without revert.";
  throw new OperationError("invalid_input", `${stray}: a revert takes the whole definition from the history.`, next);
}

export const syncsSave = defineOperation({
  id: "syncs.save",
  title: "Save a sync",
  description:
    "Checks a whole sync definition and saves it as a draft. A live revision keeps running until a person approves a plan of the draft.",
  needs: "write",
  hints: { readOnly: false, destructive: false, idempotent: true, openWorld: true },
  input: request.extend({ plan: z.boolean().optional().describe("Also dry-run it") }),
  output: z.object({
    name: z.string(),
    status: z.enum(["draft", "live"]),
    revert: revertView.optional(),
    warnings: z.array(z.string()).optional(),
    replacedDraft: definition.optional(),
    plan: syncsDryRun.output.optional(),
    /** Why the draft could not be planned. It is saved all the same. */
    planError: errorView.optional(),
    next: z.string(),
  }),
  async handler({ plan: plans, ...given }, context) {
    const { name } = given;
    const { status, replacedDraft, warnings, revert } = await save(given, context);
    const saved = { name, status, revert, warnings: warnings.length > 0 ? warnings : undefined, replacedDraft };
    if (status === "live")
      return {
        ...saved,
        next: withOffer(
          "Nothing: it matches the live revision, so only the schedule and description are updated.",
          revert,
        ),
      };
    if (!plans) return { ...saved, next: withOffer("Call syncs.dryRun, and give a person its approvalUrl.", revert) };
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
