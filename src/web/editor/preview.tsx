import type { Preview } from "../../engine/definition/preview.ts";
import { explainReason } from "../../engine/mapping/reasons.ts";
import { listed, plural } from "../../wording.ts";
import { Badge, ErrorNotice, Notice } from "../design/parts.tsx";
import { FieldChanges, Text } from "../design/value.tsx";
import { sections } from "./labels.ts";
import { type Problem, reworded } from "./problems.ts";

/** `gap` is something that is yet to be chosen, and `fault` something that is wrong. */
export type PreviewState = { result: Preview } | { gap: Problem } | { fault: Problem };

export function ToSection({ problem: { section } }: { problem: Problem }) {
  if (!section) return null;
  return (
    <p>
      <a href={`#${section}`}>Go to {sections[section]}</a>
    </p>
  );
}

export function ProblemNotice({ problem }: { problem: Problem }) {
  return (
    <ErrorNotice error={problem}>
      <ToSection problem={problem} />
    </ErrorNotice>
  );
}

function countText({ total, complete, records }: Preview): string {
  if (total === 0 && complete) return "No record passes the filter now.";
  if (records.length === 0) return "None of the first records passes the filter. The plan reads further.";
  const selected =
    total === undefined ? "" : `${complete ? "" : "About "}${plural(total, "record is", "records are")} selected. `;
  return `${selected}${complete ? "" : "The first ones, "}${complete ? "As" : "as"} they would be sent:`;
}

export function PreviewOf({ state }: { state: PreviewState }) {
  if ("fault" in state) return <ProblemNotice problem={state.fault} />;
  if ("gap" in state)
    return (
      <Notice title="Next">
        <Text text={state.gap.message} />
        <ToSection problem={state.gap} />
      </Notice>
    );
  const { records, creates, warnings } = state.result;
  return (
    <>
      {warnings.map((warning) => (
        <Notice tone="warn">
          <Text text={warning} />
        </Notice>
      ))}
      <p class="muted" role="status">
        {countText(state.result)}
      </p>
      {records.length > 0 && (
        <ul class="records">
          {records.map(({ values, rejected, invalid = [] }) => (
            <li class="stack tight">
              <FieldChanges after={values} />
              {[...(rejected ? [rejected] : []), ...invalid].map((reason) => (
                <p class="small">
                  <Badge tone={rejected ? "danger" : "warn"}>{rejected ? "Rejected" : "Left out"}</Badge>{" "}
                  <Text text={reworded(explainReason(reason))} />
                </p>
              ))}
            </li>
          ))}
        </ul>
      )}
      {creates.length > 0 && (
        <p class="muted small">
          <Text
            text={`Approving the plan creates ${listed(creates.map(({ kind, name }) => `the ${kind} “${name}”`))}.`}
          />
        </p>
      )}
    </>
  );
}
