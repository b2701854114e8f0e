import { expect, test } from "vitest";
import { connect } from "./support.ts";

const actions = {
  add_note: {
    description: "Add a note to a contact.",
    path: "/contacts/{id}/notes",
    input: { text: { type: "string", required: true }, kind: { type: "string", options: ["call", "visit"] } },
    wrap: "note",
    idempotencyHeader: "Idempotency-Key",
  },
  remove: { description: "Delete a contact", method: "DELETE", path: "/contacts/{email}" },
};

test("an action fills its path, sends the rest as JSON and lands once under one key", async () => {
  const { api, opened } = connect({ actions });
  const action = opened.client.actions.add_note;
  const input = action.input.parse({ id: "a/b", text: "Hello" });
  expect(action.summary(input)).toBe("Add a note to a contact (POST /contacts/a%2Fb/notes)");
  await action.run(input, { idempotencyKey: "k" });
  expect(await action.run(input, { idempotencyKey: "k" })).toEqual({ reply: { notes: 1 }, httpStatus: 201 });
  expect(api.notes).toEqual([{ id: "a/b", body: { note: { text: "Hello" } } }]);
});

test.each([
  { id: "1" },
  { text: "a" },
  { id: "..", text: "a" },
  { id: "1", text: "a", kind: "x" },
  { id: "1", text: "a", b: 1 },
])("the input %j does not fit the declaration", (input) =>
  expect(connect({ actions }).opened.client.actions.add_note.input.safeParse(input).success).toBe(false),
);

test("a DELETE always needs a person, and nothing is repeated unless the declaration says that it can be", () => {
  const { remove, add_note } = connect({ actions }).opened.client.actions;
  expect([remove.hazards({}), remove.repeat]).toEqual([["deletes"], "never"]);
  expect(add_note.repeat).toEqual({ withinMs: 23 * 3_600_000 });
});

test("a redirect after a POST leaves the outcome unknown, so it is not sent again", async () => {
  const { api, opened } = connect({ actions });
  api.intercept = () => new Response(null, { status: 303, headers: { location: "/done" } });
  const sent = opened.client.actions.add_note.run({ id: "1", text: "a" }, { idempotencyKey: "k" });
  await expect(sent).rejects.toMatchObject({ fault: { kind: "unavailable" } });
  expect(api.requests).toHaveLength(1);
});

test.each([
  [undefined, { ok: false }, "refused"],
  [undefined, [{ success: false }, { success: true }], "unavailable"],
  [{ field: "state", values: ["sent"] }, { state: "dropped" }, "refused"],
])("with success as %j, a 200 with %j is not applied and counts as %s", async (success, reply, kind) => {
  const { api, opened } = connect({ actions: { add_note: { ...actions.add_note, success } } });
  api.intercept = () => Response.json(reply);
  const sent = opened.client.actions.add_note.run({ id: "1", text: "a" }, { idempotencyKey: "k" });
  await expect(sent).rejects.toMatchObject({ fault: { kind } });
});
