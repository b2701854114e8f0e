import { z } from "zod";
import { plural } from "../../wording.ts";
import { type Action, defineAction } from "../contract/action.ts";
import { pickColumns } from "../shared/columns.ts";
import { MAX_PAGE, type ShopifyApi } from "./api.ts";
import { mutateEach } from "./mutate.ts";
import { resources } from "./resources.ts";
import { gidOf } from "./selection.ts";
import { labelOf, recordId, requireTargets, SHOWN, targetsOf } from "./targets.ts";

const tag = z
  .string()
  .trim()
  .min(1)
  .max(255)
  .regex(/^[^,]*$/, "Shopify splits a tag at a comma; give each tag on its own");

const input = z.strictObject({
  stream: z.enum(["customers", "orders", "products"]),
  ids: z.array(recordId).min(1).max(MAX_PAGE),
  tags: z.array(tag).min(1).max(MAX_PAGE),
});

/** Shopify takes two tags that differ only in letter case for one. */
function without(tags: string[], others: string[]): string[] {
  const folded = new Set(others.map((each) => each.toLowerCase()));
  return tags.filter((each) => !folded.has(each.toLowerCase()));
}

const ways = {
  add: {
    description: "Add tags to customers, orders or products. Their other tags stay.",
    mutation: "tagsAdd",
    words: ["Add", "to"],
    result: (now: string[], tags: string[]) => [...now, ...without(tags, now)],
  },
  remove: {
    description: "Remove tags from customers, orders or products. Their other tags stay.",
    mutation: "tagsRemove",
    words: ["Remove", "from"],
    result: without,
  },
};

export function changeTags(api: ShopifyApi, way: keyof typeof ways): Action {
  const { description, mutation, words, result } = ways[way];
  return defineAction({
    description,
    input,
    risk: "low",
    repeat: "always",
    summary({ stream, ids, tags }) {
      const what = tags.length === 1 ? `the tag "${tags[0]}"` : plural(tags.length, "tag");
      return `${words[0]} ${what} ${words[1]} ${plural(ids.length, stream.slice(0, -1))}`;
    },
    check: ({ stream, ids }) => requireTargets(api, resources[stream], ids),
    items: "ids",
    async preview({ stream, ids, tags }) {
      const resource = resources[stream];
      const shown = ids.slice(0, SHOWN);
      const live = await targetsOf(api, resource, shown, pickColumns(resource.columns, ["tags"]));
      const changes = shown.map((id) => {
        const record = live.get(String(id));
        const now = record?.tags as string[] | undefined;
        const [before, after] = now ? [{ tags: now }, { tags: result(now, tags) }] : [null, null];
        return { label: labelOf(resource, id, record), before, after };
      });
      const notes = ["A changed tag can start the shop's own automations."];
      return { changes, omitted: ids.length - shown.length, notes };
    },
    run({ stream, ids, tags }) {
      const gid = (id: string | number) => gidOf(resources[stream], String(id));
      const calls = ids.map((id, position) => ({ positions: [position], variables: { id: gid(id), tags } }));
      return mutateEach(api, mutation, { id: "ID!", tags: "[String!]!" }, calls);
    },
  });
}
