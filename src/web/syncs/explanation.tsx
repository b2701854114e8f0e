import type { Explanation } from "../../engine/status/views.ts";
import { number, plural } from "../../wording.ts";
import { RecordItem, Records, recordLabel } from "../approval/record.tsx";
import { ActionButton, LinkButton } from "../design/forms.tsx";
import { SearchBox } from "../design/paging.tsx";
import { Badge, Card, type Tone } from "../design/parts.tsx";
import { changedFields, FieldChanges, Text, Value } from "../design/value.tsx";
import { useMay } from "../page-context.ts";

const states: Record<Explanation["state"], [Tone, string]> = {
  delivered: ["good", "Delivered"],
  pending: ["info", "Not sent yet"],
  rejected: ["warn", "Rejected"],
  skipped: ["neutral", "Skipped"],
  superseded: ["neutral", "Replaced by another record"],
  filtered_out: ["neutral", "Filtered out"],
  not_in_source: ["neutral", "Not in the source"],
  delete_held: ["warn", "Delete held"],
  held: ["warn", "Change held"],
  erased: ["neutral", "Erased"],
  unknown: ["neutral", "Not known"],
};

/** A record that was delivered, and that the destination no longer has like that. */
const sinceDelivery = new Map<string | undefined, [Tone, string]>([
  ["changed_at_destination", ["warn", "Changed since it was delivered"]],
  ["removed_at_destination", ["warn", "Removed since it was delivered"]],
  ["off_list", ["warn", "Not on the list"]],
]);

function Explained({ record, asked }: { record: Explanation; asked: string }) {
  const { sync, key, match, state, reason, why, mapped, destination } = record;
  const [tone, label] = sinceDelivery.get(reason) ?? states[state];
  const mayWrite = useMay("write");
  const resendable = mayWrite && key !== undefined && state === "delivered" && reason !== "off_list";
  return (
    <div class="stack tight">
      <div class="row">
        <h3>
          <Value value={match ?? key ?? asked} />
        </h3>
        <Badge tone={tone}>{label}</Badge>
      </div>
      <p>
        <Text text={why} />
      </p>
      {mapped && (
        <FieldChanges
          before={destination && changedFields(destination, mapped).length > 0 ? destination : undefined}
          after={mapped}
          label={match}
        />
      )}
      {resendable && (
        <ActionButton small action={`/syncs/${sync}`} values={{ intent: "resend_now", key }}>
          Send this record again
        </ActionButton>
      )}
      {mayWrite && state === "pending" && (
        <ActionButton small action={`/syncs/${sync}`} values={{ intent: "full" }}>
          Check every record now
        </ActionButton>
      )}
    </div>
  );
}

export interface Inquiry {
  who: string;
  records: Explanation[];
  fault?: string;
}

export function WhyNotThere({ inquiry }: { inquiry?: Inquiry }) {
  return (
    <Card id="why" title="Why is this person not there?" lead="Looks one record up in both systems, as they are now.">
      <form id="inquiry" action="#why">
        <SearchBox form="inquiry" name="who" label="Email or source key" value={inquiry?.who} button="Explain" />
      </form>
      {inquiry?.fault && (
        <p class="danger toned">
          <Text text={inquiry.fault} />
        </p>
      )}
      {inquiry?.records.map((record) => (
        <Explained record={record} asked={inquiry.who} />
      ))}
    </Card>
  );
}

const LISTED = 50;

export function RejectedRecords({ sync, records, total }: { sync: string; records: Explanation[]; total: number }) {
  const shown = records.slice(0, LISTED);
  return (
    <Card
      id="rejected"
      title="Rejected records"
      lead={`${plural(total, "record is", "records are")} set aside. Each is tried again when it changes in the source.`}
    >
      <Faults op="rejected" records={shown} />
      <div class="row">
        <LinkButton small href={`/syncs/${sync}/rejected.csv`}>
          Download CSV
        </LinkButton>
        {useMay("write") && (
          <ActionButton small action={`/syncs/${sync}`} values={{ intent: "retry_now" }}>
            Try them again
          </ActionButton>
        )}
        {total > shown.length && <span class="muted small">{number(total - shown.length)} more are in the CSV.</span>}
      </div>
    </Card>
  );
}

export function InvalidValues({ sync, records }: { sync: string; records: Explanation[] }) {
  if (records.length === 0) return null;
  return (
    <Card id="invalid" title="Invalid values" lead="These records were sent without a value that the mapping skips.">
      <Faults op="skipped" records={records.slice(0, LISTED)} />
      <div class="row">
        <LinkButton small href={`/syncs/${sync}/invalid.csv`}>
          Download CSV
        </LinkButton>
        {records.length > LISTED && <span class="muted small">More are in the CSV.</span>}
      </div>
    </Card>
  );
}

function Faults({ op, records }: { op: "rejected" | "skipped"; records: Explanation[] }) {
  const groups = [...Map.groupBy(records, ({ why }) => why)].sort(([, a], [, b]) => b.length - a.length);
  return (
    <>
      {groups.map(([why, same]) => (
        <div class="stack tight">
          <p>
            <Text text={why} />
          </p>
          <Records items={same.map((each) => <RecordItem op={op} label={recordLabel(each)} />)} />
        </div>
      ))}
    </>
  );
}
