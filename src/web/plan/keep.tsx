import type { ReviewView } from "../../engine/status/views.ts";
import { UNDO_DAYS } from "../../state/undo-sets.ts";
import { Choice } from "../design/forms.tsx";
import { offersToKeep } from "./undo-risks.ts";

/** Offered only where an undo is possible and the values are not kept anyway. */
export function KeepOldValues({ review, checked }: { review: ReviewView; checked?: boolean }) {
  if (!offersToKeep(review)) return null;
  const covered =
    review.plan.kind !== "draft"
      ? "what this plan changes"
      : review.definition?.once
        ? "every record, to the end of the source"
        : "the whole first load, and no later run";
  return (
    <Choice
      name="keep"
      value="yes"
      checked={checked}
      label={`Keep the old values for ${UNDO_DAYS.ofTick} days, so that this can be undone`}
      hint={`That covers ${covered}. The values are stored encrypted, and then deleted.`}
    />
  );
}
