import { MAX_LEVELS } from "../../../records/model.ts";
import { Text } from "../../design/value.tsx";
import { AddButton, Menu, NamePicker, RemoveButton, Row, SectionCard, TextBox, useEditor } from "../controls.tsx";
import type { Press } from "../form/place.ts";
import type { RelationForm, RelationsForm } from "../form/source.ts";
import { namesOf } from "../outlines.ts";
import type { WorkingModel } from "../working.ts";
import { Conditions } from "./filter.tsx";

const results = Object.entries({ totals: "Totals of them", first: "One of them", list: "All of them, as a list" });
const totals = Object.entries({
  count: "Number",
  sum: "Sum",
  avg: "Average",
  min: "Lowest or earliest",
  max: "Highest or latest",
});
const directions = Object.entries({ desc: "Highest or latest first", asc: "Lowest or earliest first" });

export function RelatedSection({ form }: { form: RelationsForm }) {
  return (
    <SectionCard
      id="related"
      lead="Other records to filter by or to send along, such as the total of a customer's orders."
    >
      <Relations form={form} parent={useEditor().working.source} level={1} />
    </SectionCard>
  );
}

interface Nested {
  parent: WorkingModel;
  level: number;
}

function Relations({ form, parent, level }: Nested & { form: RelationsForm }) {
  return (
    <div class="stack tight">
      {form.rows.map((relation) => (
        <Relation form={relation} parent={parent} level={level} />
      ))}
      {level <= MAX_LEVELS && (
        <AddButton to={form}>{level === 1 ? "Add related data" : `Add data related to ${parent.stream}`}</AddButton>
      )}
    </div>
  );
}

function Relation({ form, parent, level }: Nested & { form: RelationForm & { remove: Press } }) {
  const { outlines, connections } = useEditor();
  const { model, key } = form;
  const name = key.text || "New related data";
  const fields = outlines.fields(model);
  const others = connections.filter(([each]) => each !== parent.connection);
  return (
    <fieldset class="group stack" aria-label={name}>
      <div class="row spread">
        <h3>
          <Text text={name} />
        </h3>
        <RemoveButton press={form.remove} name={name} />
      </div>
      <div class="controls">
        <Menu
          input={form.connection}
          label="In the connection"
          choices={[["", `The same (${parent.connection})`], ...others]}
        />
        <NamePicker
          input={form.stream}
          label="Related records"
          names={outlines.streams(model.connection, "read")}
          another={false}
        />
      </div>
      {model.stream && (
        <>
          <div class="stack tight">
            {form.on.rows.map((pair, index) => (
              <Row name={`Link ${index + 1} of ${name}`} remove={form.on.rows.length > 1 ? pair.remove : undefined}>
                <NamePicker input={pair.key} label="Whose field" names={namesOf(outlines.ownFields(model))} />
                <NamePicker
                  input={pair.ours}
                  label={`Equals, in ${parent.stream}`}
                  names={namesOf(outlines.ownFields(parent))}
                />
              </Row>
            ))}
            <AddButton to={form.on}>Link by another field too</AddButton>
            <Conditions form={form.where} fields={fields} of={name} />
          </div>
          <div class="controls">
            <Menu input={form.gives} label="Take" choices={results} />
            <TextBox input={key} label="Under the name" />
          </div>
          <div class="stack tight">
            {form.gives.text === "totals" ? (
              <Totals form={form} names={namesOf(fields)} />
            ) : (
              <Order form={form} names={namesOf(fields)} />
            )}
            <Relations form={form.with} parent={model} level={level + 1} />
          </div>
        </>
      )}
    </fieldset>
  );
}

function Totals({ form: { aggregate, key }, names }: { form: RelationForm; names: string[] }) {
  return (
    <>
      {aggregate.rows.map(({ fn, field, as, remove }, index) => (
        <Row name={`Total ${index + 1} of ${key.text}`} remove={aggregate.rows.length > 1 ? remove : undefined}>
          <Menu input={fn} label="Total" choices={totals} />
          <NamePicker input={field} label="Of" names={names} none={fn.text === "count" ? "All of them" : undefined} />
          <TextBox input={as} label="Called" />
        </Row>
      ))}
      <AddButton to={aggregate}>Add a total</AddButton>
    </>
  );
}

function Order({ form: { orderBy, key }, names }: { form: RelationForm; names: string[] }) {
  return (
    <>
      {orderBy.rows.map(({ field, direction, remove }, index) => (
        <Row name={`Order ${index + 1} of ${key.text}`} remove={remove}>
          <NamePicker input={field} label={index > 0 ? "Then by" : "Ordered by"} names={names} />
          <Menu input={direction} label="Order" choices={directions} />
        </Row>
      ))}
      <AddButton to={orderBy}>Say which comes first</AddButton>
    </>
  );
}
