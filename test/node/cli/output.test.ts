import { stripVTControlCharacters as uncoloured } from "node:util";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { withCommands } from "../../../src/cli/catalogue.ts";
import { exitCodeOfWork } from "../../../src/cli/commands/runs.ts";
import { planLines } from "../../../src/cli/output/plan.ts";
import { progressLine } from "../../../src/cli/output/progress.ts";
import { printResult } from "../../../src/cli/output/result.ts";
import { fieldLines } from "../../../src/cli/output/table.ts";
import { plainJson } from "../../../src/cli/output/terminal.ts";
import { noCounts } from "../../../src/state/counts.ts";

const counts = { insert: 1200, update: 1, delete: 1, leave: 0, unchanged: 3, rejected: 1, skipped: 0 };
const plan = {
  planId: "pln_1",
  sync: "customers",
  kind: "window",
  status: "ready",
  counts,
  unverified: 0,
  more: false,
  expiresAt: "noon",
  next: "",
};

test("a plan shows changed fields only, and counts the records that it leaves out", () => {
  const lines = planLines(plan, [
    { op: "insert", key: "1", match: "a@example.test", after: { NAME: "" } },
    {
      op: "update",
      key: "2",
      match: "b@example.test",
      before: { NAME: "Bo", CITY: "Lyon", AGE: 3 },
      after: { NAME: "Bob", CITY: null, AGE: 3 },
    },
    { op: "delete", key: "3", match: "c@example.test" },
    { op: "rejected", key: "4", reason: "invalid_email" },
  ]);
  expect(lines.map(uncoloured).slice(2, 14)).toEqual([
    "+ a@example.test  (key 1)",
    '    + NAME: ""',
    "~ b@example.test  (key 2)",
    '    - NAME: "Bo"',
    '    + NAME: "Bob"',
    '    - CITY: "Lyon"',
    "    + CITY: null",
    "- c@example.test  (key 3)",
    "! 4  (invalid_email)",
    "  and 1,199 more",
    "",
    "+ 1,200 to insert   ~ 1 to update   - 1 to delete   ! 1 rejected   = 3 unchanged",
  ]);
});

test.each([
  ["deletes", { delete: 30 }, "30 of 2,000 records would be deleted."],
  ["renames", { update: 2500 }, "2,500 records would get another address."],
  ["clears", { update: 1980 }, "FIRSTNAME would be emptied for 1,980 of 2,000 records."],
  ["leaves", { leave: 1200 }, "1,200 of 2,000 records would be taken off the lists #2 and #7."],
  ["growth", { insert: 1500 }, "1,500 records would be added."],
])("a plan of held %s says what would happen, and the limit that it passes", (kind, held, sentence) => {
  const lines = planLines(
    {
      ...plan,
      kind,
      status: "pending",
      counts: { ...noCounts(), ...held },
      fields: { FIRSTNAME: { cleared: 1980 } },
      hold: { of: 2000, share: 0.25, allows: 1, lists: ["2", "7"] },
    },
    [],
  );
  expect(lines.map(uncoloured).slice(1, 3)).toEqual([`Held: ${sentence}`, expect.stringContaining("25%")]);
});

test("a table lines up wide characters, and becomes blocks where it would not fit", () => {
  const result = {
    records: [
      { name: "山田", id: 1 },
      { name: "Al", id: 2, city: null },
    ],
  };
  expect(fieldLines(result, 80).map(uncoloured)).toEqual([
    "records",
    "  name  id  city",
    "  山田  1",
    "  Al    2   null",
  ]);
  expect(fieldLines(result, 12).map(uncoloured)).toEqual([
    "records",
    "  name  山田",
    "  id    1",
    "",
    "  name  Al",
    "  id    2",
    "  city  null",
  ]);
});

test("warnings get a line each, and a list of names stays on one", () => {
  const result = { names: ["a", "b"], warnings: ['No index gives "Id".', "It is large."] };
  expect(fieldLines(result, 80).map(uncoloured)).toEqual([
    'names  ["a","b"]',
    "warnings",
    '  - No index gives "Id".',
    "  - It is large.",
  ]);
});

test("no control character in a name or a value reaches the terminal, and JSON keeps its meaning", () => {
  const text = fc.string({
    unit: fc.constantFrom("a", "\n", "\r", "\u001b", "\u0007", "\u007f", "\u009b", "\u202e", "\u2066", "\u2028"),
    minLength: 1,
  });
  const property = fc.property(text, (words) => {
    const values = { [words]: words, nested: { [words]: [words] }, notes: [`${words} .`] };
    const decision = { by: { name: words }, note: words };
    const lines = [
      ...fieldLines({ ...values, rows: [values, { cell: { [words]: words } }] }, 200),
      ...planLines({ ...plan, sync: words, decision }, [
        { op: "update", key: words, match: words, reason: words, before: { [words]: 1 }, after: values },
      ]),
      ...plainJson(values).split("\n"),
      progressLine({ progress: { read: 1, waitingFor: words } }),
    ];
    // Only our own colours are taken out: the text holds no `[`, so it cannot form one.
    for (const line of lines) expect(line.replaceAll("\u001b[", "")).toMatch(/^[ -~]*$/);
    expect(JSON.parse(plainJson(values))).toEqual(values);
  });
  fc.assert(property, { seed: 1 });
});

test("the progress bar stays in bounds when the estimate was too low", () => {
  const line = (read) => progressLine({ counts: { ...counts, insert: 0 }, progress: { read, total: 100 } });
  expect(line(50)).toBe("[############............] 50 of 100 read, 2 written");
  expect(line(150)).toContain(`[${"#".repeat(24)}]`);
});

test.each([
  [{ status: "succeeded" }, 0],
  [{ status: "failed" }, 1],
  [{ status: "cancelled" }, 1],
  [{ status: "awaiting_approval" }, 3],
  [{ status: "running" }, 8],
  [{ results: [{ status: "applied" }] }, 0],
  [{ results: [{ status: "applied" }], waitingOn: {} }, 3],
  [{ results: [{ status: "unknown" }], waitingOn: {} }, 1],
  [{ results: [{ status: "approved", error: {} }] }, 1],
])("work that ends as %j exits with %i", (result, code) => {
  expect(exitCodeOfWork(result)).toBe(code);
});

test("advice names commands in place of tools and operations, and leaves other names alone", () => {
  expect(
    withCommands('Use syncs_dry_run or syncs.dryRun. Not first_name or "syncs.dryRun".', [{ id: "syncs.dryRun" }]),
  ).toBe('Use `countersign syncs dry-run` or `countersign syncs dry-run`. Not first_name or "syncs.dryRun".');
});

test("the plan of an undo names its run, and an audit says what it compared", () => {
  const textOf = (changes) => uncoloured(planLines({ ...plan, ...changes }, []).join("\n"));
  expect(textOf({ kind: "undo", status: "pending", undoes: "run_1" })).toMatch(
    /undoes the run run_1.\nApplying it pauses/,
  );
  const clean = textOf({
    kind: "audit",
    status: "clean",
    more: true,
    counts: { ...noCounts(), unchanged: 3, skipped: 2 },
  });
  expect(clean).toMatch(/compared 3 records.*0 edited there, 0 missing.*2 skipped were not compared.*next audit/s);
  expect(clean).not.toContain("syncs apply");
});

test("a run says what was read back, and how to undo it while that is possible", () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const run = { runId: "run_1", sync: "customers", readBack: { checked: 10, asSent: 7, fields: ["SMS"] } };
  for (const undoUntil of ["2999-01-01T00:00:00.000Z", "2001-01-01T00:00:00.000Z"])
    printResult({ ...run, undoUntil }, {});
  const [open, over] = log.mock.calls.flat();
  log.mockRestore();
  expect(open).toContain("7 of 10 sampled records arrived as sent. The destination has other values in SMS.");
  expect(open).toContain("countersign syncs dry-run customers --undo run_1");
  expect(over).toMatch(/kept until 2001.*are gone/);
});
