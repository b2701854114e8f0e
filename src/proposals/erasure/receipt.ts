import { listed } from "../../wording.ts";
import type { survey } from "./survey.ts";
import { type ErasureView, type PartView, stepViews } from "./views.ts";

export type Outcome = Pick<PartView, "outcome" | "proposalId" | "reason">;

/** Sets what a search found `after` the erasure beside what was planned. */
export function receiptOf(
  planned: ErasureView | undefined,
  outcomes: Map<string, Outcome>,
  after: Awaited<ReturnType<typeof survey>>,
  match: string,
): ErasureView {
  const parts = new Map(planned?.connections.map((part) => [part.connection, part]));
  for (const { name, connector, account } of after.parts.map(({ connection }) => connection))
    if (!parts.has(name)) parts.set(name, { connection: name, connector, account, steps: [] });

  const connections = [...parts.values()].map(({ connection, connector, account, steps }): PartView => {
    const outcome = outcomes.get(connection);
    const found = stepViews(after.parts.find((part) => part.connection.name === connection)?.steps ?? [], match);
    const isUnsearched = (stream: string) =>
      after.notSearched.some((each) => each.connection === connection && (each.stream ?? stream) === stream);
    // What belonged to an erased record can no longer be found through it, and is still there. So is whatever was not
    // erased in a place that could not be searched again.
    const unseen = steps.filter(({ stream, effect, note }) => {
      if (found.some((each) => each.stream === stream && each.note === note)) return false;
      if (outcome?.outcome === "done") return effect === "by_hand" || (effect === "keep" && isUnsearched(stream));
      return outcome?.outcome === "changed" || isUnsearched(stream);
    });
    return { connection, connector, account, steps, ...outcome, remains: [...found, ...unseen] };
  });
  return {
    connections,
    nothingAt: after.nothingAt.filter((name) => !parts.has(name)),
    notSearched: after.notSearched,
    remainsAt: connections.filter(({ remains }) => remains?.length).map(({ connection }) => connection),
  };
}

/** The audit trail keeps this for good, where the receipt goes after 30 days. */
export function auditText({ connections, remainsAt = [], notSearched }: ErasureView): string {
  const places = {
    "Erased at": connections.filter(({ outcome }) => outcome === "done").map(({ connection }) => connection),
    "Something remains at": remainsAt,
    "Not wholly searched:": [...new Set(notSearched.map(({ connection }) => connection))],
  };
  const sentences = Object.entries(places).map(([what, names]) => names.length > 0 && `${what} ${listed(names)}.`);
  return sentences.filter(Boolean).join(" ") || "No connection had them.";
}
