import type { Field } from "../../../records/values.ts";
import { againstDay, comparisons } from "../../syncs/model-text.ts";
import { AddButton, asChoices, Menu, NamePicker, Row, TextBox } from "../controls.tsx";
import { type ConditionForm, type FilterForm, NOT_NULL } from "../form/filter.ts";
import { namesOf } from "../outlines.ts";

const TIMES = ["today", "now", "7 days ago", "30 days ago", "90 days ago", "12 months ago"];

const holdsTimes = (field?: Field) => field?.type === "date" || field?.type === "datetime";

/** The tests that make sense for the field, and the one that is chosen. */
function testsFor({ declared, test }: ConditionForm) {
  const all = Object.entries({ ...comparisons, ...(holdsTimes(declared) && againstDay), [NOT_NULL]: "is not empty" });
  const only = declared?.type === "boolean" ? ["eq", "ne"] : declared?.type === "array" ? ["contains"] : undefined;
  return all.filter(([op]) => !only || [...only, "is_null", NOT_NULL, test.text].includes(op));
}

function ComparedValue({ condition: { compared, declared, test } }: { condition: ConditionForm }) {
  const bound = { input: compared, label: "Value" };
  if (test.text === "is_null" || test.text === NOT_NULL) return null;
  if (test.text === "in")
    return <TextBox {...bound} placeholder="With commas between" suggestions={declared?.options} />;
  if (declared?.type === "boolean") return <Menu {...bound} choices={Object.entries({ true: "Yes", false: "No" })} />;
  if (declared?.options && test.text !== "contains") return <Menu {...bound} choices={asChoices(declared.options)} />;
  if (holdsTimes(declared)) return <TextBox {...bound} placeholder="30 days ago, or a date" suggestions={TIMES} />;
  return <TextBox {...bound} />;
}

/** `of` names the relation that the filter belongs to. */
export function Conditions({ form, fields, of }: { form: FilterForm; fields: Field[]; of?: string }) {
  return (
    <div class="conditions stack tight">
      {form.rows.map(({ choices }, index) => (
        <div class="group stack tight">
          {choices.rows.map((condition, choice) => (
            <Row
              name={`Condition ${index + 1}${choice > 0 ? `, choice ${choice + 1}` : ""}${of ? ` on ${of}` : ""}`}
              remove={condition.remove}
            >
              <NamePicker
                input={condition.field}
                label={choice > 0 ? "Or" : index > 0 ? "And" : "Where"}
                names={namesOf(fields)}
              />
              <Menu input={condition.test} label="Test" choices={testsFor(condition)} />
              <ComparedValue condition={condition} />
            </Row>
          ))}
          <AddButton to={choices}>Or…</AddButton>
        </div>
      ))}
      <AddButton to={form}>{of ? `Add a condition on ${of}` : "Add a condition"}</AddButton>
    </div>
  );
}
