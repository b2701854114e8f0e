import { expect, test } from "vitest";
import { TemplateFiller } from "../../../../src/connectors/brevo/template.ts";

const params = {
  name: "ada <b>",
  total: 12.5,
  none: [],
  vip: true,
  order: { items: [{ title: "Tea" }, { title: "Pot" }] },
};

function fill(text, as = "html", given = params) {
  const filler = new TemplateFiller(given);
  return { filled: filler.fill(text, as), notes: filler.notes() };
}

test.for([
  ["Hi {{params.name}}", "Hi ada &lt;b&gt;"],
  ["{{ params.name|safe }} {% autoescape off %}{{ params.name }}{% endautoescape %}", "ada <b> ada <b>"],
  ["{{ params.order.items.1.title | upper }} {{ params.total|floatformat:2 }}", "POT 12.50"],
  [`{{ params.gone|default:'my friend'|title }}`, "My Friend"],
  ["{% for item in params.order.items %}[{{ item.title }}]{% endfor %}", "[Tea][Pot]"],
  ["{% for item in params.none %}x{% empty %}nothing{% endfor %}", "nothing"],
  ["{% if params.none %}a{% elif params.total > 10 and params.vip %}b{% else %}c{% endif %}", "b"],
  [`{% if not params.gone %}a{% endif %}{% if params.name == "ada <b>" %}b{% endif %}`, "ab"],
  ["{% verbatim %}{{ params.name }}{% endverbatim %}{# a #}{% comment %}b{% endcomment %}", "{{ params.name }}"],
  ["<style>a{color:red}</style>", "<style>a{color:red}</style>"],
])("%s is filled in", ([text, filled]) => {
  expect(fill(text)).toEqual({ filled, notes: [] });
});

test("a subject is not escaped, and a value is not read as a template", () => {
  expect(fill("{{ params.name }}", "text").filled).toBe("ada <b>");
  expect(fill("{{ params.a }}", "text", { a: "{{ params.b }}", b: "no" }).filled).toBe("{{ params.b }}");
});

test("a parameter with no value leaves a gap, which a note names", () => {
  expect(fill("Hi {{ params.frist }}{{ params.constructor }}!")).toEqual({
    filled: "Hi !",
    notes: [expect.stringMatching(/gap.*params\.frist and params\.constructor/)],
  });
});

test.for([
  "{{ contact.FIRSTNAME|default:'you' }}",
  "{{ params.total|money }}",
  "{{ params.order }}",
  "{% if contact.VIP %}a{% else %}b{% endif %}",
  "{% if params.vip or params.vip and params.gone %}a{% endif %}",
  "{% now 'Y' %}",
])("%s is left to Brevo, with a note", (text) => {
  expect(fill(text)).toEqual({ filled: text, notes: [expect.stringContaining("shown as written")] });
});

test("a template that does not nest, or would grow without bound, is shown as written", () => {
  const loops = (depth) => `${"{% for a in params.list %}".repeat(depth)}x${"{% endfor %}".repeat(depth)}`;
  for (const text of ["{% endif %}{% if params.vip %}", loops(8), loops(100)])
    expect(fill(text, "html", { list: Array(50).fill(1) })).toEqual({
      filled: text,
      notes: [expect.stringContaining("malformed or too large")],
    });
});
