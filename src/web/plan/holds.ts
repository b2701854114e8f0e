// The words for each kind of change that a sync can hold for a person.
import type { PlanView } from "../../engine/status/views.ts";
import type { HoldKind } from "../../state/schema/syncs.ts";
import { plural } from "../../wording.ts";

interface HoldWords {
  /** One such change, and several. */
  one: string;
  many: string;
  /** What applying the plan does, given a number of records in words. */
  action(records: string): string;
}

export const holds: Record<HoldKind, HoldWords> = {
  deletes: { one: "delete", many: "deletes", action: (records) => `delete ${records}` },
  renames: { one: "address change", many: "address changes", action: (records) => `change the address of ${records}` },
  clears: {
    one: "update that clears fields",
    many: "updates that clear fields",
    action: (records) => `clear fields of ${records}`,
  },
  leaves: { one: "list removal", many: "list removals", action: (records) => `take ${records} off the sync's lists` },
  growth: { one: "new record", many: "new records", action: (records) => `send ${records} for the first time` },
};

export const holdKindOf = ({ kind }: Pick<PlanView, "kind">) =>
  kind === "draft" || kind === "window" ? undefined : kind;

/** A held plan counts one kind of change only, so here no record is counted twice. */
export const heldAction = (kind: HoldKind, counts: PlanView["counts"]) =>
  holds[kind].action(plural(counts.insert + counts.update + counts.delete + counts.leave, "record"));
