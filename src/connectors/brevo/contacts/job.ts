import { z } from "zod";
import type { Outcome } from "../../contract/destination.ts";

/** A boolean attribute that the contact at `position` lacked before the import. */
const probe = z.object({ position: z.number(), attribute: z.string() });
export type Probe = z.infer<typeof probe>;

/** What is stored about a batch while Brevo imports it. It holds positions in the batch, and never a field value. */
export const importJob = z.object({
  startedAt: z.number(),
  imports: z.array(
    z.object({
      processId: z.number(),
      /** Absent for the one import that holds every position not named elsewhere. */
      positions: z.array(z.number()).optional(),
      /** How to learn whether the import kept its booleans, or that there is no way. */
      probe: z.union([probe, z.literal("none")]).optional(),
    }),
  ),
  /** The outcomes of the rows that were written without an import. */
  settled: z.array(z.tuple([z.number(), z.custom<Outcome>()])),
});
export type ImportJob = z.infer<typeof importJob>;
export type Import = ImportJob["imports"][number];
