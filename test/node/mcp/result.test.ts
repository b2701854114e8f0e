import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { toolResult } from "../../../src/mcp/result.ts";
import { toolSchema } from "../../../src/mcp/schema.ts";
import { MAX_RESULT_CHARACTERS } from "../../../src/records/bounded.ts";

const ids = { planId: "pln_1", approvalUrl: "https://example.test/plans/pln_1" };

test("a result that fits is whole, and the same in both forms", () => {
  const result = { ...ids, records: [{ a: 1 }], nextPage: "2" };
  expect(toolResult(result)).toEqual({
    content: [{ type: "text", text: JSON.stringify(result) }],
    structuredContent: result,
  });
});

test("a long list is cut between records, says how many went, and offers no page that would skip them", () => {
  const records = Array.from({ length: 5000 }, (_, id) => ({ id, email: `person${id}@example.test` }));
  const cut = toolResult({ records, nextPage: "5000", ...ids }).structuredContent;
  expect(cut.records.length).toBeGreaterThan(400);
  expect(cut.records).toEqual(records.slice(0, cut.records.length));
  expect(cut).toMatchObject({ ...ids, truncated: { leftOut: [`${5000 - cut.records.length} items of records`] } });
  expect(cut.nextPage).toBeUndefined();
});

test("one huge field is shortened and named, and its neighbours stay", () => {
  const cut = toolResult({ records: [{ body: "😀".repeat(500_000), id: 7 }] }).structuredContent;
  expect(cut.records).toEqual([{ body: expect.stringMatching(/^😀{5000,}\uFFFD?…$/u), id: 7 }]);
  expect(cut.truncated.leftOut).toEqual([expect.stringMatching(/characters of records\.0\.body$/)]);
});

test("whatever its shape, a result is bounded, equal in both forms, and keeps its ids", () => {
  const long = fc.tuple(fc.string({ unit: "binary" }), fc.nat(3000)).map(([text, times]) => text.repeat(times));
  const wide = fc.tuple(fc.jsonValue(), fc.nat(3000)).map(([item, count]) => Array(count).fill(item));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      long,
      wide,
      wide.map((items) => ({ ...items })),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.oneof(fc.string(), long), tie("value"), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(value, (payload) => {
      const { content, structuredContent } = toolResult({ payload, ...ids });
      expect(content[0].text.length).toBeLessThanOrEqual(MAX_RESULT_CHARACTERS);
      expect(content[0].text).toBe(JSON.stringify(structuredContent));
      expect(structuredContent).toMatchObject(ids);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("a tool's schema keeps its shape and words, and loses what some client refuses", () => {
  const input = z.strictObject({
    pattern: z.string().regex(/x/).max(5).describe("Words"),
    list: z.array(z.unknown()).optional(),
    either: z.union([z.literal("a"), z.number()]).default(1),
    free: z.record(z.string(), z.unknown()).optional(),
  });
  expect(toolSchema(input)).toEqual({
    type: "object",
    properties: {
      pattern: { type: "string", description: "Words" },
      list: { type: "array", items: {} },
      either: { anyOf: [{ type: "string", enum: ["a"] }, { type: "number" }] },
      free: { type: "object" },
    },
    required: ["pattern"],
  });
});
