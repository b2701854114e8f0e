import { expect, test } from "vitest";
import { advance, newRow, transitions } from "../../../src/engine/ledger/row.ts";
import { codeOf, decode, encode } from "../../../src/engine/ledger/storage.ts";
import { advancePhase } from "../../../src/engine/run/state.ts";

test.each([
  [
    undefined,
    "scanning filtering retrying admitting sending searching sweeping guarding_deletes deleting guarding_lists leaving repairing reading_back auditing finished",
  ],
  [
    { kind: "draft" },
    "scanning admitting sending searching sweeping guarding_deletes deleting guarding_lists leaving reading_back finished",
  ],
  [{ kind: "deletes" }, "searching deleting finished"],
  [{ kind: "undo" }, "undoing finished"],
])("a run with the plan %j goes through its phases and no further", (plan, expected) => {
  const run = { plan, phase: { name: "starting" } };
  const phases = expected.split(" ").map(() => {
    advancePhase(run);
    return run.phase.name;
  });
  expect(phases.join(" ")).toBe(expected);
  expect(() => advancePhase(run)).toThrow("No phase follows finished");
});

test("a record that the source still has cannot be deleted", () => {
  expect(() => advance(advance(newRow("1", 0), "deliver"), "delete")).toThrow("A delivered row cannot delete");
});

test("a row in any state is stored whole, under a number of that state's own", () => {
  const facts = { match: "a", destinationKeys: ["a", "b"], unconfirmed: { since: 5, repeated: true }, otherKey: "7" };
  const rows = Object.keys(transitions).map((name) => advance(newRow("01", 3), name, facts));
  expect(rows.map((row) => decode(encode(row)))).toEqual(rows);
  const states = new Set(rows.map(({ state }) => state));
  expect(new Set([...states].map(codeOf).filter((code) => code >= 0)).size).toBe(states.size);
});
