import type { Notice } from "../../connectors/contract/destination.ts";
import { namesConsent } from "../../connectors/shared/consent.ts";
import { listed } from "../../wording.ts";
import type { Pipeline } from "./pipeline.ts";

/** For a sync that puts people on lists, from a source that records consent in fields which the sync never reads. */
export function ignoredConsent({ lists, model, selections }: Pipeline): Notice[] {
  const fields = model.planned.ownFields?.map(({ name }) => name).filter(namesConsent) ?? [];
  const isRead = (name: string) => selections.values().some((selection) => selection.fields.includes(name));
  if (lists.length === 0 || fields.length === 0 || fields.some(isRead)) return [];
  const summary = "People are put on the list whether or not they have consented.";
  return [
    {
      summary,
      detail: `The source has ${listed(fields)}, and the sync has no condition on that. Add one, unless all of them may be mailed.`,
    },
  ];
}
