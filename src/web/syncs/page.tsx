import type { Child } from "hono/jsx";
import type { HistoryView } from "../../engine/status/history.ts";
import { holds } from "../../engine/status/holds.ts";
import type { RunView, SyncView } from "../../engine/status/views.ts";
import { withResolution } from "../../state/resolution.ts";
import { holdKinds, isGuardKind } from "../../state/schema/syncs.ts";
import { listed, number, plural } from "../../wording.ts";
import { Quote, Who } from "../approval/parts.tsx";
import { LinkButton } from "../design/forms.tsx";
import { BackLink, Heading } from "../design/layout.tsx";
import { Card, ErrorNotice, Facts, Notice } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text, Value } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { Control, Controls, canRun, DiscardDraft, isLive, Repairs } from "./controls.tsx";
import { DefinitionCards, Differences } from "./definition.tsx";
import type { ListNames } from "./definition-text.ts";
import { type Inquiry, WhyNotThere } from "./explanation.tsx";
import { History } from "./history.tsx";
import { Health, Lag, NextRun, Route } from "./list.tsx";
import { ModelCard } from "./model.tsx";
import { CatchingUp, LiveProgress } from "./progress.tsx";
import { RunChart, RunTable } from "./runs.tsx";

/** Leads to the plan that is open, or makes one. */
function ToPlan({
  sync,
  planId,
  intent,
  children,
}: {
  sync: SyncView;
  planId?: string;
  intent: string;
  children: string;
}) {
  return planId ? (
    <LinkButton look="primary" href={`/plans/${planId}`}>
      {children}
    </LinkButton>
  ) : (
    <Control sync={sync} intent={intent} main={intent !== "plan" || !sync.draftRejection}>
      {children}
    </Control>
  );
}

function Draft({ sync }: { sync: SyncView }) {
  const { draftSavedBy, draftRejection: rejection } = sync;
  const live = isLive(sync);
  const notLive = sync.lastRun ? "A change to one of its connections stopped this sync." : "This sync is not on yet.";
  const title = rejection ? "The draft was rejected." : live ? "A new version is drafted." : notLive;
  return (
    <Notice tone={rejection ? "neutral" : "warn"} title={title}>
      <div class="stack tight" id="draft">
        <div class="row spread">
          <p>
            {draftSavedBy && (
              <>
                Saved by <Who actor={draftSavedBy} />.{" "}
              </>
            )}
            {rejection && (
              <>
                <Who actor={rejection.by} /> rejected <a href={`/plans/${rejection.planId}`}>its plan</a>.{" "}
              </>
            )}
            {live
              ? `The live version ${sync.pausedBy ? "stays" : "keeps running"} until a plan of the draft is approved and applied.`
              : "Nothing is written unless a person has approved its plan."}
          </p>
          <ToPlan sync={sync} planId={sync.openPlans?.draft} intent="plan">
            {sync.openPlans?.draft ? "Review the plan" : "Make a plan"}
          </ToPlan>
        </div>
        {rejection?.note && <Quote caption="Note for the agent" text={rejection.note} />}
        <DiscardDraft sync={sync} />
      </div>
    </Notice>
  );
}

const waitingPlans = {
  undo: ["An undo is planned.", "Nothing is put back until its plan is approved and applied.", "Review the undo"],
  audit: [
    "An audit found records that were edited or deleted at the destination.",
    "Nothing is repaired until its plan is approved and applied.",
    "Review the repair",
  ],
} as const;

function WaitingPlan({ sync, kind }: { sync: SyncView; kind: keyof typeof waitingPlans }) {
  const planId = sync.openPlans?.[kind];
  if (!planId) return null;
  const [title, detail, button] = waitingPlans[kind];
  return (
    <Notice tone="warn" title={title}>
      <div class="row spread">
        <p>{detail}</p>
        <LinkButton look="primary" href={`/plans/${planId}`}>
          {button}
        </LinkButton>
      </div>
    </Notice>
  );
}

function LostValues({ sync, fields }: { sync: SyncView; fields: string[] }) {
  const found = fields.length > 0 ? `some had other values in ${listed(fields)}` : "some were missing";
  return (
    <Notice tone="warn" title="Some records did not arrive as they were sent.">
      <div class="row spread" id="lost">
        <p>
          A sample was read back from the destination, and <Text text={found} />. A field's type, a rule or an
          automation there may be the cause. An audit finds every such record. Each run checks the sample again.
        </p>
        {canRun(sync) && !sync.openPlans?.audit && (
          <Control sync={sync} intent="audit" main>
            Audit the destination
          </Control>
        )}
      </div>
    </Notice>
  );
}

function Attention({ sync }: { sync: SyncView }) {
  const { draft, openPlans, held = {}, pausedBy, lastRun, status } = sync;
  const kinds = holdKinds.filter((kind) => held[kind]);
  return (
    <>
      {status === "stalled" && <Notice tone="danger" title="The last runs made no progress." />}
      <ErrorNotice error={lastRun?.status === "failed" ? lastRun.error : undefined} title="The last run failed." />
      {pausedBy && (
        <Notice tone="neutral">
          Paused by <Who actor={pausedBy} />. Nothing is sent until it is resumed.
        </Notice>
      )}
      {draft && <Draft sync={sync} />}
      {sync.lostFields && <LostValues sync={sync} fields={sync.lostFields} />}
      <WaitingPlan sync={sync} kind="undo" />
      <WaitingPlan sync={sync} kind="audit" />
      {kinds.map((kind) => (
        <Notice
          tone="warn"
          title={`${plural(held[kind] ?? 0, `${holds[kind].one} is`, `${holds[kind].many} are`)} held.`}
        >
          <div class="row spread">
            <p>{isGuardKind(kind) ? "So many at once need" : "These need"} a person. Other changes go on.</p>
            <ToPlan sync={sync} planId={openPlans?.[kind]} intent={`plan_${kind}`}>
              {`Review the ${holds[kind].many}`}
            </ToPlan>
          </div>
        </Notice>
      ))}
    </>
  );
}

function Internals({ sync: { cursors, lease } }: { sync: SyncView }) {
  const places = cursors.map(({ scope, value, movedAt }) => [
    cursors.length > 1 || scope !== "default" ? `Cursor of ${scope}` : "Cursor",
    <>
      <p>
        Moved <Time at={movedAt} />
      </p>
      <code class="muted">
        <Value value={value} />
      </code>
    </>,
  ]);
  const leaseText = lease.held && lease.expiresAt && (
    <>
      Held by <Text text={lease.holder ?? "a run"} />. It expires <Time at={lease.expiresAt} /> unless renewed.
    </>
  );
  return (
    <Card title="Where it stands" lead="A cursor is how far it has read. The lease lets one run work at a time.">
      <Facts
        facts={{
          ...(places.length ? Object.fromEntries(places) : { Cursor: "Nothing read yet" }),
          Lease: leaseText || "Free",
        }}
      />
    </Card>
  );
}

export function SyncPage({
  sync,
  runs,
  inquiry,
  rejected,
  lists,
}: {
  sync: SyncView & HistoryView;
  runs: RunView[];
  inquiry?: Inquiry;
  rejected: Child;
  lists: ListNames;
}) {
  const here = `/syncs/${sync.name}`;
  const figures = {
    Health: <Health sync={sync} />,
    "Up to date as of": <Lag sync={sync} />,
    "Next run": <NextRun sync={sync} />,
    "Set aside": `${number(sync.rejected)} rejected${sync.deferred ? `, ${number(sync.deferred)} for the next run` : ""}`,
  };
  return (
    <>
      <Heading
        above={<BackLink href="/syncs">Syncs</BackLink>}
        title={sync.name}
        lead={<Route sync={sync} />}
        actions={
          <>
            <Controls sync={sync} />
            {useMay("write") && <LinkButton href={`${here}/edit`}>Edit</LinkButton>}
          </>
        }
      />
      <Attention sync={sync} />
      {sync.caughtUp ? (
        <CatchingUp sync={sync} page={here} />
      ) : (
        sync.lastRun?.status === "running" && <LiveProgress run={sync.lastRun} page={here} />
      )}
      <dl class="card vitals">
        {Object.entries(figures).map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {runs.length > 0 && (
        <Card
          title="Recent runs"
          actions={
            <div class="row">
              <a href={`/activity?sync=${sync.name}`}>Its activity</a>
              <a href={`/syncs/${sync.name}/runs`}>All runs</a>
            </div>
          }
        >
          <RunChart runs={runs} />
          <RunTable runs={runs.slice(0, 3)} />
        </Card>
      )}
      {rejected}
      {isLive(sync) && <WhyNotThere inquiry={inquiry} />}
      {sync.live && <Differences live={sync.live} draft={sync.definition} lists={lists} />}
      <ModelCard definition={sync.live ?? sync.definition} />
      <DefinitionCards definition={withResolution(sync.live ?? sync.definition, sync.resolution)} lists={lists} />
      <History sync={sync.name} view={sync} />
      <div class="columns">
        <Internals sync={sync} />
        <Repairs sync={sync} />
      </div>
    </>
  );
}
