import { opOfChange } from "../../proposals/records.ts";
import type { ProposalReview } from "../../proposals/views.ts";
import { isObject } from "../../records/json.ts";
import { noCounts } from "../../state/counts.ts";
import { plural } from "../../wording.ts";
import { CountTiles } from "../approval/counts.tsx";
import { Card, Facts } from "../design/parts.tsx";
import { Text, Value } from "../design/value.tsx";

type Preview = NonNullable<ProposalReview["preview"]>;

export function ChangeCounts({ preview }: { preview: Preview }) {
  const { changes = [], omitted, leavesList } = preview;
  if (changes.length === 0) return null;
  const counts = noCounts();
  for (const change of changes) counts[opOfChange(change, preview)]++;
  return (
    <div class="stack tight">
      <CountTiles
        counts={counts}
        only={
          leavesList
            ? ["leave", "unchanged"]
            : counts.skipped + counts.unchanged > 0
              ? undefined
              : ["insert", "update", "delete"]
        }
      />
      {Boolean(omitted) && (
        <p class="muted small">
          It also touches {plural(omitted ?? 0, "more record")}, which are not counted here. The list below has them
          all.
        </p>
      )}
    </div>
  );
}

const WHOLE = Number.POSITIVE_INFINITY;

export function Message({ message, proposalId }: { message: NonNullable<Preview["message"]>; proposalId: string }) {
  const { from, replyTo, to, cc, bcc, subject, previewText, html, text } = message;
  const whole = (value: string | string[] | undefined) =>
    value !== undefined && value.length > 0 && <Value value={[value].flat().join("\n")} limit={WHOLE} />;
  return (
    <Card title="The message" id="message">
      <Facts
        facts={{
          From: whole(from),
          "Reply to": whole(replyTo),
          To: whole(to),
          Cc: whole(cc),
          Bcc: whole(bcc),
          Subject: whole(subject),
          "Preview text": whole(previewText),
        }}
      />
      {html && (
        <div class="stack tight">
          <iframe class="message" title="Preview of the message" sandbox="" src={`/proposals/${proposalId}/message`} />
          <p class="muted small">Pictures, links and scripts are switched off in this preview.</p>
        </div>
      )}
      {text && (
        <p class="quote">
          <Text text={text} />
        </p>
      )}
    </Card>
  );
}

const isFilledObject = (value: unknown): value is object => isObject(value) && Object.keys(value).length > 0;

const isShortList = (value: unknown): value is object[] =>
  Array.isArray(value) && value.length > 0 && value.length <= 5 && value.every(isFilledObject);

function leaves(value: unknown, path: string[] = []): [string, unknown][] {
  if (isShortList(value)) return value.flatMap((item, index) => leaves(item, [...path, String(index + 1)]));
  if (!isFilledObject(value)) return [[path.join(" › "), value]];
  return Object.entries(value).flatMap(([name, inner]) => (inner === undefined ? [] : leaves(inner, [...path, name])));
}

/** Nothing here is ever cut: it is what the digest covers. */
export function InputFields({ action, input, html }: { action: string; input: unknown; html?: boolean }) {
  return (
    <dl class="fields">
      {[["action", action] as const, ...leaves(input)].map(([name, value]) => (
        <>
          <dt>
            <Text text={name} />
          </dt>
          <dd>
            {html && typeof value === "string" && /^\s*<[a-z!]/i.test(value) ? (
              <details>
                <summary>Show the HTML</summary>
                <Text text={value} />
              </details>
            ) : (
              <Value value={value} limit={WHOLE} />
            )}
          </dd>
        </>
      ))}
    </dl>
  );
}

export function Input({ proposal: { action }, input, preview }: ProposalReview) {
  return (
    <Card title="The request, in full" id="input">
      <InputFields action={action} input={input} html={preview?.message?.html !== undefined} />
    </Card>
  );
}
