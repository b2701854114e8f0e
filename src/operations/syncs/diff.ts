import { z } from "zod";
import { needsInput, unmetNeeds, unmetView } from "../../connections/needs.ts";
import { creation } from "../../connectors/contract/provisioner.ts";
import { prepareSave } from "../../engine/definition/save.ts";
import { difference, differences } from "../../records/differences.ts";
import { definition } from "../../state/definition.ts";
import { meaningsOf, resolutionOf } from "../../state/resolution.ts";
import { listSyncs, newestRevision } from "../../state/syncs.ts";
import { defineOperation, readsProvider } from "../operation.ts";

const diffView = z.object({
  name: z.string(),
  /**
   * `new`: it makes a sync. `draft`: it makes or replaces a draft, which a person must approve. `immediate`: it needs no
   * approval. `blocked`: a connection must be changed first, so the definition could not be checked.
   */
  effect: z.enum(["none", "new", "draft", "immediate", "blocked"]),
  /** The revision that `changes` compares the definition with. */
  against: z.enum(["live", "draft"]).optional(),
  changes: z.array(difference),
  /** What the destination lacks, and the apply of the draft's plan would create. */
  creates: z.array(creation).optional(),
  unmet: z.array(unmetView),
  warnings: z.array(z.string()),
});
export type DiffView = z.infer<typeof diffView>;

export const syncsDiff = defineOperation({
  id: "syncs.diff",
  title: "Show what a save would change",
  description: "Checks a definition as a save does, and compares it with the saved sync. Stores nothing.",
  needs: "read",
  mcp: false,
  hints: readsProvider,
  input: definition.extend({ needs: needsInput.optional() }),
  output: diffView,
  async handler({ needs = {}, ...given }, context): Promise<DiffView> {
    const { services, caller } = context;
    const { name } = given;
    const unmet = await unmetNeeds(context, needs);
    if (unmet.length > 0) {
      const sync = (await listSyncs(services, caller)).find((each) => each.name === name);
      const changes = differences(sync ? newestRevision(sync).definition : { name }, given);
      return {
        name,
        effect: "blocked",
        against: sync && (sync.draft ? "draft" : "live"),
        changes,
        unmet,
        warnings: [],
      };
    }

    const { sync, revisions, saved, setup } = await prepareSave(services, caller, given);
    const { warnings, status } = saved;
    const creates = setup.creates.length > 0 ? setup.creates : undefined;
    if (!sync) return { name, effect: "new", changes: differences({ name }, given), creates, unmet, warnings };
    const against = status === "draft" && sync.draft ? "draft" : "live";
    // What would be stored, which is the old spelling where the definition means the same.
    const [before, after] = [sync[against], revisions[status]];
    const changes = differences(before?.definition, after?.definition);
    if (sync.live && against === "live")
      changes.push(...differences(meaningsOf(resolutionOf(sync.live)), meaningsOf(setup.resolution)));
    const changesInPlace = changes.length > 0 || sync.draft?.id !== revisions.draft?.id;
    const effect = before?.id !== after?.id ? "draft" : changesInPlace ? "immediate" : "none";
    return { name, effect, against, changes, creates, unmet, warnings };
  },
});
