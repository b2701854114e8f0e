// What a plan does to all of its records together, which a person reads before any single one.

import type { PlanView, ReviewView } from "../../engine/status/views.ts";
import { number, plural } from "../../wording.ts";
import { useRecordsLink } from "../approval/search.tsx";
import { rejectionText } from "../approval/words.ts";
import { Card } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";

/** With `linked`, each total leads to its records. */
export function FieldTotals({ review: { plan, filterFields }, linked }: { review: ReviewView; linked: boolean }) {
  const { fields, runId } = plan;
  const link = useRecordsLink();
  if (!fields) return null;
  return (
    <Card
      title={`Values by field${runId ? ", as planned" : ""}`}
      id="fields"
      lead="A value is set where there was none before."
    >
      <table class="compact figures">
        <thead>
          <tr>
            {["Field", "Set", "Changed", "Cleared"].map((heading) => (
              <th scope="col">{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(fields).map(([name, { set = 0, changed = 0, cleared = 0 }]) => (
            <tr>
              <th scope="row">
                {linked && filterFields?.includes(name) ? (
                  <a href={link({ field: name })}>
                    <Text text={name} />
                  </a>
                ) : (
                  <Text text={name} />
                )}
              </th>
              <td>{number(set)}</td>
              <td>{number(changed)}</td>
              <td>{cleared > 0 ? <mark class="warn">{number(cleared)}</mark> : 0}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

export function RejectionTotals({
  plan: { rejectedBy, invalidBy, runId },
  linked,
}: {
  plan: PlanView;
  linked: boolean;
}) {
  const [rejected, invalid] = runId
    ? ["Why the plan rejected records", "Invalid values that the plan left out"]
    : ["Why records are rejected", "Invalid values that are left out"];
  return (
    <>
      <Reasons title={rejected} id="rejected-by" unit="record" counts={rejectedBy} linked={linked} />
      <Reasons title={invalid} id="invalid-by" unit="value" counts={invalidBy} linked={linked} />
    </>
  );
}

interface ReasonsProps {
  title: string;
  id: string;
  unit: string;
  counts?: Record<string, number>;
  linked: boolean;
}

function Reasons({ counts, unit, linked, ...card }: ReasonsProps) {
  const link = useRecordsLink();
  if (!counts) return null;
  const commonestFirst = Object.entries(counts).toSorted(([, a], [, b]) => b - a);
  return (
    <Card {...card}>
      <ul class="stack tight">
        {commonestFirst.map(([reason, count]) => (
          <li>
            <strong>{linked ? <a href={link({ reason })}>{plural(count, unit)}</a> : plural(count, unit)}:</strong>{" "}
            <Text text={rejectionText(reason)} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
