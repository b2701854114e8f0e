import { Kind, type SelectionSetNode, valueFromASTUntyped } from "graphql";

type Variables = Record<string, unknown>;

/** The harshest reading of Shopify's rules: an object costs 1, and a list its size times one of its items. */
export function requestedCost({ selections }: SelectionSetNode, variables: Variables, size = 1): number {
  return selections.reduce((sum, selection) => {
    if (selection.kind === Kind.FRAGMENT_SPREAD || !selection.selectionSet) return sum;
    if (selection.kind === Kind.INLINE_FRAGMENT) return sum + requestedCost(selection.selectionSet, variables);
    const argument = (name: string) => {
      const found = selection.arguments?.find((each) => each.name.value === name);
      return found && valueFromASTUntyped(found.value, variables);
    };
    const below = 1 + requestedCost(selection.selectionSet, variables, Number(argument("first") ?? 1));
    const ids = argument("ids");
    return sum + below * (Array.isArray(ids) ? ids.length : selection.name.value === "nodes" ? size : 1);
  }, 0);
}

/** The objects that a reply really holds. */
export function actualCost(data: unknown): number {
  if (typeof data !== "object" || data === null) return 0;
  return Object.values(data).reduce<number>((sum, each) => sum + actualCost(each), Array.isArray(data) ? 0 : 1);
}

export function createBucket(now: () => number) {
  let spent = 0;
  let at = now();
  const bucket = {
    maximumAvailable: 1000,
    restoreRate: 100,
    status() {
      spent = Math.max(0, spent - ((now() - at) / 1000) * bucket.restoreRate);
      at = now();
      const { maximumAvailable, restoreRate } = bucket;
      return { maximumAvailable, restoreRate, currentlyAvailable: Math.floor(maximumAvailable - spent) };
    },
    spend(points: number) {
      bucket.status();
      spent += points;
    },
  };
  return bucket;
}
