import type { Definition } from "./definition.ts";
import type { Resolution, Revision } from "./schema/syncs.ts";

/** As a mapping's target and its source, it stands for every other field. */
export const OTHER_FIELDS = "*";

/** A revision keeps a resolution only while it is live. A draft is resolved anew for each plan. */
export function resolutionOf(revision: Pick<Revision, "approvedPlan" | "resolution">): Resolution | undefined {
  if (!revision.approvedPlan || !revision.resolution) return undefined;
  const { planId: _, ...resolution } = revision.resolution;
  return resolution;
}

/** The definition with the fields that `*` stands for, and with its lists by id. */
export function withResolution(definition: Definition, { otherFields, options }: Resolution = {}): Definition {
  const { [OTHER_FIELDS]: _, ...named } = definition.mapping;
  return {
    ...definition,
    ...(otherFields && { mapping: { ...named, ...otherFields } }),
    ...(options && { destination: { ...definition.destination, options } }),
  };
}

/** What `*` and the names of lists stand for, under the paths by which a change names them. */
export const meaningsOf = ({ otherFields = {}, lists = {} }: Resolution = {}) => ({
  "mapping.*": otherFields,
  "destination.lists": lists,
});

export function resolvedDefinition(revision: Revision): Definition {
  return withResolution(revision.definition, resolutionOf(revision));
}
