import type { SyncView } from "../../engine/status/views.ts";
import { Who } from "../approval/parts.tsx";
import { BackLink, Heading } from "../design/layout.tsx";
import { Notice } from "../design/parts.tsx";
import { usePageContext } from "../page-context.ts";
import type { Opening } from "./page.tsx";

export function newSync(hasConnections: boolean): Opening {
  const title = "New sync";
  const lead = (
    <>
      Say what goes where, or <a href="/syncs#recipes">start from a recipe</a>.
    </>
  );
  const intro = (
    <>
      <Heading above={<BackLink href="/syncs">Syncs</BackLink>} title={title} lead={lead} />
      {!hasConnections && (
        <Notice tone="warn" title="Nothing is connected yet.">
          An admin first adds the two systems under <a href="/connections">Connections</a>.
        </Notice>
      )}
    </>
  );
  return { title, intro };
}

/** `from` is what the editor started from: the newest version, the live one, or one that has since been replaced. */
export function existingSync(sync: SyncView, from: "newest" | "live" | "replaced"): Opening {
  const fromLive = from === "live";
  const title = `Edit ${sync.name}`;
  const isLive = !sync.draft || sync.live !== undefined;
  const lead =
    isLive &&
    "The live version keeps running until a plan is approved. A new schedule or description alone applies at once.";
  const intro = (
    <>
      <Heading above={<BackLink href={`/syncs/${sync.name}`}>{sync.name}</BackLink>} title={title} lead={lead} />
      {sync.draft && from !== "replaced" && <DraftNotice sync={sync} fromLive={fromLive} />}
    </>
  );
  return { title, intro, existing: sync.name, carried: fromLive ? { from: "live" } : {} };
}

function DraftNotice({ sync: { name, draftSavedBy: by, live }, fromLive }: { sync: SyncView; fromLive: boolean }) {
  const isOwn = by?.kind === "person" && by.name === usePageContext().var.context.caller.name;
  if (isOwn && !live) return null;
  const whose = isOwn ? (
    "You have"
  ) : by ? (
    <>
      <Who actor={by} /> has
    </>
  ) : (
    "Someone has"
  );
  return (
    <Notice tone={isOwn ? "neutral" : "warn"}>
      <p id="draft">
        {whose} saved a draft of this sync. You are editing {fromLive ? "the live version" : "that draft"}, and saving a
        change replaces the draft.{" "}
        {live && (
          <a href={`/syncs/${name}/edit${fromLive ? "" : "?from=live"}`}>
            Start from {fromLive ? "the draft" : "the live version"} instead
          </a>
        )}
      </p>
    </Notice>
  );
}
