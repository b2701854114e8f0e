import type { SyncStatus, SyncSummary } from "../../engine/status/views.ts";
import { number, plural } from "../../wording.ts";
import { LinkButton } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { Badge, Card, Empty, Table, type Tone } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";

const statuses: Record<SyncStatus, [Tone, string]> = {
  healthy: ["good", "Healthy"],
  degraded: ["warn", "Degraded"],
  catching_up: ["info", "Catching up"],
  running: ["info", "Running"],
  waiting: ["warn", "Waiting"],
  draft_rejected: ["neutral", "Not on"],
  retired: ["neutral", "Retired"],
  paused: ["neutral", "Paused"],
  failing: ["danger", "Failing"],
  stalled: ["danger", "Stalled"],
};

export function Health({ sync }: { sync: SyncSummary }) {
  const [tone, label] = statuses[sync.status];
  return (
    <span class="row">
      <Badge tone={tone}>{label}</Badge>
      {sync.draft && <Badge>{sync.draftRejected ? "Draft rejected" : "Draft"}</Badge>}
    </span>
  );
}

export const Route = ({ sync }: { sync: SyncSummary }) => <Text text={`${sync.source} → ${sync.destination}`} />;

export const Lag = ({ sync }: { sync: SyncSummary }) =>
  sync.syncedAt ? <Time at={sync.syncedAt} /> : <span class="muted">Not yet</span>;

export function NextRun({ sync }: { sync: SyncSummary }) {
  if (sync.nextRunAt && sync.status !== "paused") return <Time at={sync.nextRunAt} />;
  if (sync.status === "retired") return <span class="muted">None</span>;
  return (
    <span class="muted">
      {sync.status === "paused" ? "When resumed" : sync.draft && sync.schedule ? "Once turned on" : "When started"}
    </span>
  );
}

export function SyncList({ syncs, retired }: { syncs: SyncSummary[]; retired?: number }) {
  return (
    <>
      <Heading
        title="Syncs"
        lead="Each keeps one system up to date from another."
        actions={useMay("write") && <LinkButton href="/new">New sync</LinkButton>}
      />
      <Card>
        {syncs.length === 0 ? (
          <Empty icon="sync" title="No syncs yet">
            Make one, start from a recipe, or ask your agent. <a href="/start">See the three steps</a>
          </Empty>
        ) : (
          <Table
            rows={syncs}
            columns={{
              Sync: (sync) => (
                <>
                  <a href={`/syncs/${sync.name}`}>{sync.name}</a>
                  {sync.description && (
                    <p class="small regular">
                      <Text text={sync.description} />
                    </p>
                  )}
                  <p class="muted small regular">
                    <Route sync={sync} />
                  </p>
                </>
              ),
              Health: (sync) => (
                <>
                  <Health sync={sync} />
                  {sync.rejected ? <p class="muted small">{number(sync.rejected)} rejected</p> : null}
                </>
              ),
              "Up to date as of": (sync) => <Lag sync={sync} />,
              "Next run": (sync) => <NextRun sync={sync} />,
            }}
          />
        )}
        {retired && (
          <p class="muted small">
            <a href="/syncs?retired=yes">{plural(retired, "sync has", "syncs have")} run once and retired</a>
          </p>
        )}
      </Card>
    </>
  );
}
