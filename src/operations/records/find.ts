import { z } from "zod";
import { boundRecords, MAX_RESULT_CHARACTERS, sizeOf } from "../../records/bounded.ts";
import { defineOperation, readsProvider } from "../operation.ts";
import { findEverywhere, foundView } from "./export.ts";
import { personMatch } from "./inputs.ts";

/** Room for `next`. */
const NOTE_CHARACTERS = 500;
/** With less room than this, a stream gives only its count. */
const SMALLEST_SHARE = 200;

export const recordsFind = defineOperation({
  id: "records.find",
  title: "Find a person",
  description: "One person's records in every connection.",
  needs: "read",
  hints: readsProvider,
  input: z.strictObject({ match: personMatch }),
  output: foundView.extend({ next: z.string().optional() }),
  async handler({ match }, context) {
    const result = await findEverywhere(context, match);
    const outline = { ...result, found: result.found.map((each) => ({ ...each, records: [] })) };
    let room = MAX_RESULT_CHARACTERS - NOTE_CHARACTERS - sizeOf(outline);
    let isCut = false;
    // Small streams stay whole, and large ones share what is left.
    const bySize = result.found.toSorted((a, b) => sizeOf(a.records) - sizeOf(b.records));
    for (const [index, stream] of bySize.entries()) {
      const share = Math.floor(room / (bySize.length - index));
      const { records = [], cut = undefined } = share >= SMALLEST_SHARE ? boundRecords(stream.records, share) : {};
      isCut ||= cut !== undefined || records.length < stream.count;
      stream.records = records;
      room -= sizeOf(records);
    }
    const next = [
      isCut && `Cut to fit. A person can download all of it at ${context.origin}/records, or use records.export.`,
      result.notSearched.length > 0 && "They may also be in what is listed as notSearched: say so in your answer.",
    ].filter(Boolean);
    return { ...result, ...(next.length > 0 && { next: next.join(" ") }) };
  },
});
