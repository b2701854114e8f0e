import type { RunView } from "../../engine/status/views.ts";
import { CountLine } from "../approval/counts.tsx";
import { Who } from "../approval/parts.tsx";
import { Card, Facts } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";

export function UndoneRun({ run: { startedAt, startedBy, counts, planId } }: { run: RunView }) {
  return (
    <Card
      title="The run that this undoes"
      id="undoes"
      lead="If it was one of several runs of a first load, all of them are undone together."
      actions={planId && <a href={`/plans/${planId}`}>See its receipt</a>}
    >
      <Facts
        facts={{
          Started: <Time at={startedAt} exact />,
          By: <Who actor={startedBy} />,
          Records: <CountLine counts={counts} tense="done" />,
        }}
      />
    </Card>
  );
}
