import { expect, test } from "vitest";
import { reasonCodes } from "../../../src/engine/mapping/reasons.ts";
import { rejectionText, skipText } from "../../../src/web/approval/words.ts";
import { definitionFacts, listText } from "../../../src/web/syncs/definition-text.ts";

test("no reason on an approval page names a setting, an operation or a term of the engine", () => {
  expect(reasonCodes.length).toBeGreaterThan(40);
  for (const code of reasonCodes)
    for (const text of [rejectionText(`${code}:SMS`), skipText(code)])
      expect(text).not.toMatch(/"|%|_|syncs\.[a-z]|match value|mapping entry/);
});

test("a list goes by its name, and by its number only if that is needed to tell it from another", () => {
  const names = { 2: "News", 3: "VIP", 4: "VIP" };
  expect([2, 3, 5].map((id) => listText(id, { names }))).toEqual(["“News”", "“VIP” (number 3)", "number 5"]);
});

test("a mirror of a list's members does not say that it deletes", () => {
  const side = { connection: "mail", stream: "members" };
  const facts = definitionFacts({ source: side, destination: side, mapping: {}, mode: "mirror" }, { only: true });
  expect(facts["What it does"]).toMatch(/takes them off it. Never deletes$/);
  expect(facts).not.toHaveProperty("Deletes wait");
});
