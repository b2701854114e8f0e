import { isDeepStrictEqual } from "node:util";
import type { Child } from "hono/jsx";
import type { SyncView } from "../../engine/status/views.ts";
import { OperationError, parseInput } from "../../errors.ts";
import { syncsGet } from "../../operations/syncs/get.ts";
import { syncsSave } from "../../operations/syncs/save.ts";
import { sha256 } from "../../records/sha256.ts";
import { type Definition, definition } from "../../state/definition.ts";
import { Who } from "../approval/parts.tsx";
import { Notice } from "../design/parts.tsx";
import { call, type PageContext } from "../page-context.ts";
import { attempt } from "../respond.tsx";
import { Differences } from "../syncs/definition.tsx";
import { afterSave } from "../syncs/saved.tsx";
import type { Working } from "./working.ts";

/** Stands for the newest definition of a sync, so that a save can tell whether someone else has saved since. */
export const basisOf = (sync: Pick<SyncView, "definition">) => sha256(JSON.stringify(sync.definition)).slice(0, 32);

/** Either the way on, or why the editor is shown again, and what it then builds on. */
export type Saving = { next: string | Response } | { basis: string; notice: Child };

async function currentSync(c: PageContext, name: string) {
  const { value, error } = await attempt(call(c, syncsGet, { sync: name }));
  if (error && error.code !== "not_found") throw new OperationError(error.code, error.message, error.next);
  return value;
}

/** `basis` is absent for a new sync. Nothing is saved over a definition that the person has not seen. */
export async function saveAndPlan(c: PageContext, working: Working, basis: string | undefined): Promise<Saving> {
  const given = parseInput(definition, working);
  const current = await currentSync(c, given.name);
  if (current && basisOf(current) !== basis && !isDeepStrictEqual(current.definition, given)) {
    if (basis) return { basis: basisOf(current), notice: <SavedMeanwhile sync={current} given={given} /> };
    throw new OperationError(
      "conflict",
      `name: there is already a sync named “${given.name}”.`,
      "Choose another name.",
    );
  }
  const saved = await call(c, syncsSave, given);
  return { next: await afterSave(c, saved) };
}

function SavedMeanwhile({ sync, given }: { sync: SyncView; given: Definition }) {
  return (
    <>
      <Notice tone="warn" title="This sync was changed while you were editing, so yours is not saved yet.">
        {sync.draftSavedBy && (
          <>
            <Who actor={sync.draftSavedBy} /> saved a draft.{" "}
          </>
        )}
        Save again to put yours in its place, or <a href={`/syncs/${sync.name}/edit`}>start again from that version</a>.
      </Notice>
      <Differences live={sync.definition} draft={given} title="What yours would change in it" />
    </>
  );
}
