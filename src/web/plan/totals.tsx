// What a plan does to all of its records together, which a person reads before any single one.
import { explainReason } from "../../engine/mapping/reasons.ts";
import type { PlanView } from "../../engine/status/views.ts";
import { number, plural } from "../../wording.ts";
import { Card } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";

export function FieldTotals({ plan: { fields } }: { plan: PlanView }) {
  if (!fields) return null;
  return (
    <Card title="Values by field" id="fields" lead="A value is set where there was none before.">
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
                <Text text={name} />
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

export function RejectionTotals({ plan: { rejectedBy } }: { plan: PlanView }) {
  if (!rejectedBy) return null;
  const commonestFirst = Object.entries(rejectedBy).toSorted(([, a], [, b]) => b - a);
  return (
    <Card title="Why records are rejected" id="rejected-by">
      <ul class="stack tight">
        {commonestFirst.map(([reason, count]) => (
          <li>
            <strong>{plural(count, "record")}:</strong> <Text text={explainReason(reason)} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
