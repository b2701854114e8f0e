import { sameValues } from "../../engine/diff/compare.ts";
import type { DataRecord } from "../../records/values.ts";
import { plural } from "../../wording.ts";

const SHOWN_CHARACTERS = 300;

/** Characters that hide text or turn it round, and so could make a value read as another. */
const invisible = /(?![\t\n\r\u200c\u200d])[\p{Cc}\p{Cf}]/gu;
const codePoint = (character: string) => `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;

/** Words that someone else wrote. */
export function Text({ text }: { text: string }) {
  return <bdi class="text">{text.replace(invisible, codePoint)}</bdi>;
}

const isScalar = (value: unknown) => typeof value !== "object";

function asText(value: unknown): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (isScalar(value)) return String(value);
  const plainList =
    Array.isArray(value) && value.length > 0 && value.every((item) => isScalar(item) && !String(item).includes(","));
  return plainList ? value.join(", ") : JSON.stringify(value, null, 2);
}

/** Shows any value as text. A long one is collapsed, and cut with a mark after `limit` characters. */
export function Value({ value, limit = 5000 }: { value: unknown; limit?: number }) {
  if (value == null || value === "") return <i class="muted">empty</i>;
  const text = asText(value);
  if (text.length <= SHOWN_CHARACTERS) return <Text text={text} />;
  return (
    <>
      <Text text={`${text.slice(0, SHOWN_CHARACTERS)}…`} />
      <details>
        <summary>Show {plural(Math.min(text.length, limit), "character")}</summary>
        <Text text={text.slice(0, limit)} />
        {text.length > limit && <p class="muted">{plural(text.length - limit, "more character")} not shown.</p>}
      </details>
    </>
  );
}

export function Replaced({ before, after }: { before: unknown; after: unknown }) {
  return (
    <>
      <del class={before == null || before === "" ? "blank" : undefined}>
        <span class="unseen">was </span>
        <Value value={before} />
      </del>
      <span class="muted" aria-hidden="true">
        {" → "}
      </span>
      <ins class={after === null ? "warn" : "good"}>
        <span class="unseen">becomes </span>
        {after === null ? "cleared" : <Value value={after} />}
      </ins>
    </>
  );
}

export const changedFields = (before: DataRecord, after: DataRecord) =>
  Object.entries(after).filter(([name, value]) => value !== undefined && !sameValues({ [name]: value }, before));

/** With both sides, the fields that change. With one, its fields as they are, but for the one that is its `label`. */
export function FieldChanges({
  before,
  after,
  label,
}: {
  before?: DataRecord | null;
  after?: DataRecord | null;
  label?: string;
}) {
  const fields = Object.entries(after ?? before ?? {}).filter(([, value]) => value !== undefined);
  const changed = before && after && changedFields(before, after);
  const labelling = fields.findIndex(([, value]) => value === label);
  const shown = changed || fields.filter((_, index) => index !== labelling);
  return (
    <>
      {shown.length > 0 && (
        <dl class="fields">
          {shown.map(([name, value]) => (
            <>
              <dt>
                <Text text={name} />
              </dt>
              <dd>{before && after ? <Replaced before={before[name]} after={value} /> : <Value value={value} />}</dd>
            </>
          ))}
        </dl>
      )}
      {changed && shown.length < fields.length && (
        <p class="muted small">{plural(fields.length - shown.length, "field stays", "fields stay")} the same.</p>
      )}
    </>
  );
}
