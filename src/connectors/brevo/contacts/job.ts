import { z } from "zod";
import type { Outcome } from "../../contract/destination.ts";

/** A boolean attribute that the contact at `position` lacked before the import. */
const probe = z.object({ position: z.number(), attribute: z.string() });
export type Probe = z.infer<typeof probe>;

const positions = z.array(z.number());

/** New contacts whose blocks or lists differ from those of the batch's import. They get an import of their own after it. */
const followUp = z.object({
  positions,
  blocks: z.object({ emailBlacklisted: z.literal(true).optional(), smsBlacklisted: z.literal(true).optional() }),
  listIds: z.array(z.number()),
});

/** What is stored about a batch while Brevo imports it. It holds positions in the batch, and never a field value. */
export const importJob = z.object({
  startedAt: z.number(),
  imports: z.array(
    z.object({
      processId: z.number(),
      /** Absent for the one import that holds every position not named elsewhere. */
      positions: positions.optional(),
      /** How to learn whether the import kept its booleans, or that there is no way. */
      probe: z.union([probe, z.literal("none")]).optional(),
    }),
  ),
  followUps: z.array(followUp).default([]),
  /** The rows that an import leaves without some of their values. */
  incomplete: positions.default([]),
  /** The outcomes of the rows that were written without an import. */
  settled: z.array(z.tuple([z.number(), z.custom<Outcome>()])),
});
export type ImportJob = z.infer<typeof importJob>;
export type Import = ImportJob["imports"][number];
