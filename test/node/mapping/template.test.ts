import { Liquid } from "liquidjs";
import { expect, test } from "vitest";
import { compile, converted } from "./support.ts";

test.each([
  "Hi {{ v | default: 'there' }}!",
  "  {{- v -}}  x {{ v.size }}",
  "{{ v | join: ', ' | upcase }} {{ nil }}{{ empty }}{{ v.first }}",
  "{% assign n = v | size %}{% if n > 1 %}many{% else %}few{% endif %}",
])("%s gives what Liquid gives, record after record", async (template) => {
  const { map, sourceFields } = await compile({ T: { template } });
  expect(sourceFields).toEqual(["v"]);
  for (const v of ["Ada", "", 0, false, ["a", ["b", null]], null, "{{ v }}"]) {
    const expected = new Liquid().parseAndRenderSync(template, { v });
    expect(map({ v }).T ?? expected).toBe(expected);
  }
});

test("a template that is blank because its fields are missing or null is missing or null", async () => {
  expect(await converted({ template: "{{ v }} " }, undefined)).toBeUndefined();
  expect(await converted({ template: "{{ v }} " }, null)).toBeNull();
  expect(await converted({ template: "{{ v | default: 'there' }}" }, undefined)).toBe("there");
});

test("a template's text is converted like any value", async () => {
  expect(await converted({ template: "{{ v | divided_by: 100.0 }}", as: "number" }, 1250)).toBe(12.5);
});

test("the date filter uses the sync's time zone, and neither guesses nor reads the clock", async () => {
  const day = (v) => converted({ template: "{{ v | date: '%d %b %H:%M' }}" }, v, { timezone: "America/New_York" });
  expect(await day("2024-07-01T02:00:00Z")).toBe("30 Jun 22:00");
  expect(await day("2024-07-01")).toBe("01 Jul 00:00");
  expect(await day("01/02/2024")).toEqual({ rejected: "ambiguous_date:T" });
  expect(await day("now")).toEqual({ rejected: "invalid_date:T" });
});

test.each([
  "{% include 'package.json' %}",
  "{% render 'a' %}",
  "{% layout 'a' %}",
  "{{ 'now' | date }}",
  "{{ v | sample }}",
])("%s is refused, since it reads a file, the clock or chance", (template) =>
  expect(compile({ T: { template } })).rejects.toMatchObject({ code: "invalid_input" }),
);

test.each([
  "{% for a in (1..v) %}{% for b in (1..v) %}{% endfor %}{% endfor %}",
  "{% assign n = v | times: v %}{% for a in (1..n) %}{% endfor %}",
  "{% assign s = 'x' %}{% for a in (1..v) %}{% assign s = s | append: s %}{% endfor %}",
  "{% assign s = 'x' %}{% for a in (1..v) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}",
])("%s is stopped for a record that makes it run away, and the next record is unharmed", async (template) => {
  const { map } = await compile({ T: { template } });
  expect(map({ v: 10_000 }).reason).toBe("template_limit:T");
  expect(map({ v: 2 })).toEqual({ T: "" });
});

test("a template cannot reach past a record's own fields", async () => {
  expect(await converted({ template: "[{{ v.constructor.name }}{{ v.__proto__ }}]" }, {})).toBe("[]");
});
