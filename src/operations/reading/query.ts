import { z } from "zod";
import { question } from "../../query/question.ts";
import { cutView } from "../../records/bounded.ts";
import { defineOperation, readsProvider } from "../operation.ts";

export const dataQuery = defineOperation({
  id: "data.query",
  title: "Query across connections",
  description:
    "Filters, joins, groups and aggregates whole streams on the server. Use it instead of paging through reads.",
  needs: "read",
  hints: readsProvider,
  input: question,
  output: z.object({
    rows: z.array(z.record(z.string(), z.unknown())),
    /** The records that providers sent, on both sides. */
    scanned: z.number(),
    /** There are further rows. Those that are shown are complete. */
    more: z.boolean().optional(),
    cut: cutView.optional(),
    warnings: z.array(z.string()).optional(),
    next: z.string().optional(),
  }),
  async handler(input, { services, caller }) {
    const { runQuery } = await import("../../query/run.ts");
    return runQuery(services, caller, input);
  },
});
