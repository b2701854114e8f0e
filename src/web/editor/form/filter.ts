import type { Field } from "../../../records/values.ts";
import { fieldNamed } from "../outlines.ts";
import { isChoice, type WorkingCondition, type WorkingFilter } from "../working.ts";
import { commaSeparated, comparedValue, text } from "./codecs.ts";
import { type Place, patched } from "./place.ts";

/** The form has this as a test of its own, where a definition says `is_null` with `false`. */
export const NOT_NULL = "not_null";

const blank: WorkingCondition = { field: "", op: "eq", value: "" };

function conditionForm(place: Place, before: WorkingCondition, fields: Field[]) {
  const field = place.input("field", before.field, text);
  const test = place.input("test", before.op === "is_null" && before.value === false ? NOT_NULL : before.op, text);
  const declared = fieldNamed(fields, field.value);
  const one = comparedValue(declared?.type);
  const several = commaSeparated(one, field.edited ? undefined : before.value);
  const shown = before.op === "is_null" ? "" : (before.op === "in" ? several : one).show(before.value);
  const compared = place.input("value", shown, text);
  const controls = { field, test, compared, declared };
  if (!field.edited && !test.edited && !compared.edited) return { ...controls, value: before };

  const testsNull = test.value === "is_null" || test.value === NOT_NULL;
  const keepsValue =
    !field.edited && !compared.edited && ![before.op, test.value].some((op) => /^(in|is_null)$/.test(op));
  const typed = keepsValue ? before.value : (test.value === "in" ? several : one).read(compared.value);
  const op = { value: testsNull ? "is_null" : test.value };
  const value = { value: testsNull ? test.value === "is_null" : typed };
  return { ...controls, value: patched(before, { field, op, value }) };
}
export type ConditionForm = ReturnType<typeof conditionForm>;

/** Each row must hold, and is one condition or a choice of several. */
export function filterForm(place: Place, before: WorkingFilter[] | undefined, fields: Field[]) {
  return place.rows(before, blank, (row, filter) => {
    const given = isChoice(filter) ? filter.any : [filter];
    const choices = row.at("any").rows(given, blank, (each, condition) => conditionForm(each, condition, fields));
    if (choices.value === given) return { choices, value: filter };
    const any = choices.value ?? [];
    return { choices, value: any.length > 1 ? { any } : any[0] };
  });
}
export type FilterForm = ReturnType<typeof filterForm>;
