import { z } from "zod";
import { callSyncObject } from "../../engine/object/client.ts";
import { statusOf } from "../../engine/plan/status.ts";
import { presentPlan } from "../../engine/status/present.ts";
import { changeView, planView } from "../../engine/status/views.ts";
import { notify } from "../../notifications.ts";
import { actorOf } from "../../security/caller.ts";
import { openGatedPlans } from "../../state/history.ts";
import { requireSync } from "../../state/syncs.ts";
import { defineOperation } from "../operation.ts";
import { shortenedChange } from "./bounded.ts";
import { syncName } from "./inputs.ts";

const SAMPLE_CHARACTERS = 2500;

export const syncsDryRun = defineOperation({
  id: "syncs.dryRun",
  title: "Plan a sync",
  description:
    "Plans the next window of a sync (its draft, if any) and writes to neither system. The plan lasts an hour; a draft's needs a person at approvalUrl.",
  needs: "write",
  hints: { readOnly: false, destructive: false, idempotent: false, openWorld: true },
  input: z.strictObject({
    sync: syncName,
    scope: syncName.optional(),
    limit: z.int().min(1).max(50_000).optional().describe("Default 10000"),
    deletes: z.boolean().optional().describe("Plan the held deletes"),
  }),
  output: planView.extend({ sample: z.array(changeView) }),
  async handler({ sync: name, ...request }, { services, caller, origin }) {
    const sync = await requireSync(services, caller, name);
    const [earlier, { plan, cursors, sample }] = await Promise.all([
      openGatedPlans(services, [sync]),
      callSyncObject(services, sync.id, (object) => object.dryRun({ ...request, by: actorOf(caller) })),
    ]);
    const view = presentPlan({ plan, sync, cursors }, origin, services.now());
    const alreadyWaiting = earlier.some(
      (state) => state.plan.id !== plan.id && statusOf(state, services.now()) === "pending",
    );
    if (view.status === "pending" && caller.kind === "token" && !alreadyWaiting) {
      await notify(services, {
        text: `A plan of the sync "${sync.name}" waits for a person.`,
        path: `/plans/${plan.id}`,
      });
    }
    return { ...view, sample: sample.map((change) => shortenedChange(change, SAMPLE_CHARACTERS)) };
  },
});
