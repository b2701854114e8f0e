import type { FoundView } from "../../operations/records/export.ts";
import { plural } from "../../wording.ts";
import { ActionButton, Button, Field, Form } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { Card, Notice } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { FieldChanges, Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";
import { Coverage } from "./coverage.tsx";

const SHOWN_RECORDS = 10;

function StreamCard({ connection, stream, count, records }: FoundView["found"][number]) {
  const shown = records.slice(0, SHOWN_RECORDS);
  return (
    <Card title={<Text text={`${connection}, ${stream}`} />} lead={plural(count, "record")}>
      {shown.map((record, index) => (
        <details open={index === 0}>
          <summary>Record {index + 1}</summary>
          <FieldChanges before={record} />
        </details>
      ))}
      {count > shown.length && <p class="muted small">{plural(count - shown.length, "more record")} not shown here.</p>}
    </Card>
  );
}

function Results({ result }: { result: FoundView }) {
  const { match, found, notSearched, keptForUndo } = result;
  const count = found.reduce((sum, stream) => sum + stream.count, 0);
  const connections = new Set(found.map(({ connection }) => connection)).size;
  const where = notSearched.length > 0 ? " in what could be searched" : keptForUndo ? " in the connections" : "";
  const nothing = `Nothing was found${where}.`;
  return (
    <>
      <Notice
        tone={notSearched.length > 0 ? "warn" : "info"}
        title={count > 0 ? `Found ${plural(count, "record")} in ${plural(connections, "connection")}.` : nothing}
      >
        <div class="stack tight">
          <p>Read the file before you send it: a record that mentions this person can be about someone else.</p>
          <div class="row">
            <ActionButton action="/records" values={{ match, intent: "download" }}>
              Download as JSON
            </ActionButton>
            {useMay("write") && (
              <ActionButton action="/records" values={{ match, intent: "erase" }} look="danger">
                Plan their erasure
              </ActionButton>
            )}
          </div>
        </div>
      </Notice>
      {found.map((stream) => (
        <StreamCard {...stream} />
      ))}
      {keptForUndo && (
        <Card
          title="Old values in Countersign"
          lead="They are kept so that a run can be undone. An erasure removes them."
        >
          <ul class="stack tight">
            {keptForUndo.map(({ sync, until }) => (
              <li>
                The sync <a href={`/syncs/${sync}`}>{sync}</a> keeps some until <Time at={until} exact />.
              </li>
            ))}
          </ul>
        </Card>
      )}
      <Coverage {...result} />
    </>
  );
}

/** The form is posted, so that the address enters no browser's history and no log. */
export function PersonPage({ match, result }: { match?: string; result?: FoundView }) {
  return (
    <>
      <Heading
        title="Find or erase a person"
        lead="Every connection is searched now. Nothing that is found is stored."
      />
      <Card>
        <Form action="/records" values={{ intent: "find" }}>
          <Field
            name="match"
            label="Email address or phone number"
            hint="A phone number needs its country code, as in +33612345678."
            value={match}
            autocomplete="off"
            required
          />
          <div class="row">
            <Button look="primary">Search</Button>
          </div>
        </Form>
      </Card>
      {result && <Results result={result} />}
    </>
  );
}
