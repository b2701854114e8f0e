import type { SyncView } from "../../engine/status/views.ts";
import { ActionButton, Confirm } from "../design/forms.tsx";
import { Card } from "../design/parts.tsx";
import { useMay } from "../page-context.ts";

export const isLive = (sync: SyncView) => !sync.draft || sync.live !== undefined;

export const canRun = (sync: SyncView) => isLive(sync) && !((sync.live ?? sync.definition).once && sync.syncedAt);

export function Control({
  sync,
  intent,
  main,
  children,
}: {
  sync: SyncView;
  intent: string;
  main?: boolean;
  children: string;
}) {
  if (!useMay("write")) return null;
  return (
    <ActionButton action={`/syncs/${sync.name}`} values={{ intent }} look={main ? "primary" : "plain"}>
      {children}
    </ActionButton>
  );
}

export function Controls({ sync }: { sync: SyncView }) {
  if (!canRun(sync)) return null;
  const offered: [string, string][] =
    sync.status === "paused"
      ? [["resume", "Resume"]]
      : sync.lastRun?.status === "running"
        ? [
            ["cancel", "Cancel the run"],
            ["pause", "Pause"],
          ]
        : [
            ["run", "Run now"],
            ["plan", "Preview"],
            ["audit", "Audit the destination"],
            ["pause", "Pause"],
          ];
  // A preview would plan the draft, and so replace a plan that may be approved.
  return (
    <>
      {offered
        .filter(([intent]) => intent !== "plan" || !sync.draft)
        .map(([intent, label]) => (
          <Control sync={sync} intent={intent} main={intent === "run" || intent === "resume"}>
            {label}
          </Control>
        ))}
    </>
  );
}

export function DiscardDraft({ sync }: { sync: SyncView }) {
  const live = isLive(sync);
  // A sync that has run and has lost its live version keeps its draft, which is its only definition.
  if (!useMay("write") || (!live && sync.lastRun)) return null;
  return (
    <Confirm
      action={`/syncs/${sync.name}`}
      values={{ intent: "discard_draft", draftId: sync.draftId }}
      opener="Discard draft"
      button={live ? "Discard the draft" : `Discard the draft and delete ${sync.name}`}
    >
      {live
        ? "The draft is dropped for good. The live version stays as it is."
        : "This sync was never on, so it is deleted along with its draft. Neither system is changed."}
    </Confirm>
  );
}

export function Repairs({ sync }: { sync: SyncView }) {
  const [live, admin] = [canRun(sync), useMay("admin")];
  if (!useMay("write") || (!live && !admin)) return null;
  const repairs: [boolean, string, string, string, string][] = [
    [
      live,
      "full",
      "Check every record now",
      "Start a full pass",
      "Reads the whole source and sends whatever differs from what was last sent.",
    ],
    [
      live,
      "reset_cursor",
      "Read from the start",
      "Reset the cursor",
      "The next run reads the source from the start. What has not changed is not sent again.",
    ],
    [
      live,
      "resend",
      "Send everything again",
      "Send everything again",
      "The next run writes every record, changed or not, over any edits made to the mapped fields in the destination.",
    ],
    [
      admin,
      "delete",
      "Delete this sync",
      `Delete ${sync.name}`,
      "It stops for good and forgets what it sent. Records stay as they are in both systems.",
    ],
  ];
  return (
    <Card title="More controls">
      <div class="stack tight">
        {repairs
          .filter(([offered]) => offered)
          .map(([, intent, opener, button, effect]) => (
            <Confirm action={`/syncs/${sync.name}`} values={{ intent }} opener={opener} button={button}>
              {effect}
            </Confirm>
          ))}
      </div>
    </Card>
  );
}
