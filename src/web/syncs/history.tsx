import type { HistoryView, RevisionView } from "../../engine/status/history.ts";
import type { Difference } from "../../records/differences.ts";
import { plural } from "../../wording.ts";
import { Who } from "../approval/parts.tsx";
import { ActionButton } from "../design/forms.tsx";
import { Badge, Card, Facts } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { useMay } from "../page-context.ts";
import { Changed } from "./definition.tsx";

const asText = (value: unknown) => (value === undefined || typeof value === "string" ? value : JSON.stringify(value));

function Changes({ changes, omittedChanges = 0 }: { changes: Difference[]; omittedChanges?: number }) {
  if (changes.length === 0) return <p class="muted">The same definition was approved again.</p>;
  const facts = changes.map(({ path, before, after }) => [
    path.replace(/^mapping\./, "Field "),
    <Changed was={asText(before)} becomes={asText(after)} />,
  ]);
  return (
    <>
      <Facts facts={Object.fromEntries(facts)} />
      {omittedChanges > 0 && <p class="muted small">{plural(omittedChanges, "more change")} not shown.</p>}
    </>
  );
}

function Entry({ sync, entry }: { sync: string; entry: RevisionView }) {
  const { revision, live, reverts, approvedBy, approvedAt, savedBy } = entry;
  return (
    <li class={live ? "good" : "neutral"}>
      <div class="stack tight">
        <div class="row spread">
          <div>
            <p>
              <strong>Version {revision}</strong> {live && <Badge tone="good">Live</Badge>}
              {reverts && ` A return to version ${reverts}.`}
            </p>
            <p class="muted small">
              {savedBy && (
                <>
                  Saved by <Who actor={savedBy} />.{" "}
                </>
              )}
              {approvedBy && approvedAt && (
                <>
                  Approved by <Who actor={approvedBy} />, <Time at={approvedAt} exact />.
                </>
              )}
            </p>
          </div>
          {useMay("write") && !live && (
            <ActionButton action={`/syncs/${sync}`} values={{ intent: "revert", revision: String(revision) }}>
              Plan a return to version {revision}
            </ActionButton>
          )}
        </div>
        {revision === 1 ? (
          <details>
            <summary>Show its definition</summary>
            <Changes {...entry} />
          </details>
        ) : (
          <Changes {...entry} />
        )}
      </div>
    </li>
  );
}

export function History({ sync, view }: { sync: string; view: HistoryView & { draft: boolean } }) {
  const { history = [], nextBefore, draft } = view;
  if (history.length === 0 && !nextBefore) return null;
  const replaces = draft ? " A return replaces the draft that is waiting." : "";
  return (
    <Card
      id="history"
      title="History"
      lead={`Every version that was approved, and what it changed. Going back writes nothing until its plan is approved.${replaces}`}
      actions={nextBefore && <a href={`/syncs/${sync}?before=${nextBefore}#history`}>Older versions</a>}
    >
      <ol class="timeline">
        {history.map((entry) => (
          <Entry sync={sync} entry={entry} />
        ))}
      </ol>
    </Card>
  );
}
