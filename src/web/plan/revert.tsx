import type { PlanView } from "../../engine/status/views.ts";
import { listed } from "../../wording.ts";
import { ActionButton } from "../design/forms.tsx";
import { Notice } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../page-context.ts";

/** Says to which version a draft goes back, and offers the other choice about the fields that only later ones wrote. */
export function RevertOffer({ plan: { revert, sync }, draftId }: { plan: PlanView; draftId?: string }) {
  if (!revert) return null;
  const { revision, clears, clearable = clears } = revert;
  const values = { intent: "revert", revision: String(revision), clear: clears ? "no" : "yes", draftId };
  return (
    <Notice tone="info" title={`This goes back to version ${revision}.`}>
      {clearable && (
        <div class="row spread" id="revert">
          <p>
            Only later versions wrote <Text text={listed(clearable)} />.{" "}
            {clears
              ? "This plan clears the values there, on the records to which the sync delivered one."
              : "This plan leaves the values there as they are."}
          </p>
          {useMay("write") && (
            <ActionButton action={`/syncs/${sync}`} values={values}>
              {clears ? "Plan again, and leave them" : "Plan again, and clear them"}
            </ActionButton>
          )}
        </div>
      )}
    </Notice>
  );
}
