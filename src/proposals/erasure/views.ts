// What callers see of a request for erasure. It is kept as the receipt, so it never names the person.
import { z } from "zod";
import { notSearchedView } from "../../connections/find-person.ts";
import { type PlannedStep, plannedStep } from "../../connections/person-erasure.ts";
import { mentionsOf } from "../../records/mentions.ts";

const SHOWN_IDS = 10;

/** A request for erasure is a proposal on no single connection. No connection can have this id or name. */
export const EVERYWHERE = { connectionId: "all", connection: "all connections", connector: "records" };

export const isErasure = ({ connector }: { connector: string }) => connector === EVERYWHERE.connector;

const stepView = plannedStep.omit({ targets: true, addresses: true });
export type StepView = z.infer<typeof stepView>;

const partView = z.object({
  connection: z.string(),
  connector: z.string(),
  account: z.string(),
  /** What the approval covers. `ids` has the first of the records' ids. */
  steps: z.array(stepView),
  /**
   * Once it is applied, where a step is sent. `waiting`: its proposal is still open. `changed`: the connection was
   * deleted or leads to another account, so nothing was sent.
   */
  outcome: z.enum(["done", "waiting", "failed", "changed"]).optional(),
  proposalId: z.string().optional(),
  /** Why it waits or failed. */
  reason: z.string().optional(),
  /** What a new search found afterwards, and what was left to do by hand. */
  remains: z.array(stepView).optional(),
});
export type PartView = z.infer<typeof partView>;

export const erasureView = z.object({
  connections: z.array(partView),
  /** The connections that were searched wholly, and never had the person. */
  nothingAt: z.array(z.string()),
  notSearched: z.array(notSearchedView),
  /** Once it is applied: the connections in which something remains. */
  remainsAt: z.array(z.string()).optional(),
});
export type ErasureView = z.infer<typeof erasureView>;

/** A record's id can be the address itself. */
export function stepViews(steps: PlannedStep[], match: string): StepView[] {
  const mentions = mentionsOf(match);
  const isPlain = (id: string) => id.length <= 100 && !id.includes("@") && !mentions(id);
  return steps.map(({ targets: _, addresses: __, ids, ...step }) => ({
    ...step,
    ids: ids.filter(isPlain).slice(0, SHOWN_IDS),
  }));
}
