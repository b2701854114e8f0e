import { z } from "zod";
import { valueAt } from "../../records/values.ts";
import { plural } from "../../wording.ts";
import { type Action, defineAction } from "../contract/action.ts";
import { chunks } from "../shared/chunks.ts";
import { MAX_PAGE, type ShopifyApi } from "./api.ts";
import { mutateEach } from "./mutate.ts";
import { resources } from "./resources.ts";
import { gidOf, type NodeColumn } from "./selection.ts";
import { labelOf, recordId, requireTargets, SHOWN, targetsOf } from "./targets.ts";

/** `metafieldsSet` takes this many, and writes all of them or none. */
const ATOMIC = 25;

const metafield = z.strictObject({
  id: recordId,
  namespace: z.string().regex(/^[\w-]{3,255}$/, "a namespace is 3 to 255 letters, digits, _ or -"),
  key: z.string().regex(/^[\w-]{2,64}$/, "a key is 2 to 64 letters, digits, _ or -"),
  value: z.string().min(1).describe("Always text: 12, true, or JSON for lists"),
  type: z.string().max(100).optional().describe("Such as single_line_text_field. Needed unless the shop defines it"),
});
type Metafield = z.infer<typeof metafield>;

const nameOf = ({ namespace, key }: Metafield) => `${namespace}.${key}`;

const input = z.strictObject({
  stream: z.enum(["customers", "orders", "products", "collections"]),
  metafields: z
    .array(metafield)
    .min(1)
    .max(MAX_PAGE)
    .refine(
      (list) => new Set(list.map((each) => `${each.id} ${nameOf(each)}`)).size === list.length,
      "one metafield of one record is set twice",
    ),
});

/** The schema lets nothing into a namespace or key that could end its quotes. */
function currentValue({ namespace, key }: Metafield, at: number): NodeColumn {
  const paths = [`field${at}: metafield(namespace: "${namespace}", key: "${key}").value`];
  return { type: "string", paths, value: (raw) => valueAt(raw, `field${at}.value`) };
}

export function setMetafields(api: ShopifyApi): Action {
  return defineAction({
    description:
      "Set metafields of customers, orders, products or collections. Each 25 are written together or not at all.",
    input,
    risk: "medium",
    repeat: "always",
    summary({ stream, metafields }) {
      const owners = new Set(metafields.map(({ id }) => String(id))).size;
      return `Set ${plural(metafields.length, "metafield")} on ${plural(owners, stream.slice(0, -1))}`;
    },
    check: ({ stream, metafields }) =>
      requireTargets(
        api,
        resources[stream],
        metafields.map(({ id }) => id),
      ),
    items: "metafields",
    async preview({ stream, metafields }) {
      const shown = metafields.slice(0, SHOWN);
      const columns = Object.fromEntries(shown.map((each, at) => [nameOf(each), currentValue(each, at)]));
      const ids = shown.map(({ id }) => id);
      const live = await targetsOf(api, resources[stream], ids, columns);
      const changes = shown.map((each) => {
        const [record, name] = [live.get(String(each.id)), nameOf(each)];
        const [before, after] = record ? [{ [name]: record[name] }, { [name]: each.value }] : [null, null];
        return { label: labelOf(resources[stream], each.id, record), before, after };
      });
      return { changes, omitted: metafields.length - shown.length };
    },
    run({ stream, metafields }) {
      const calls = chunks([...metafields.entries()], ATOMIC).map((run) => ({
        positions: run.map(([position]) => position),
        variables: {
          metafields: run.map(([, { id, ...rest }]) => ({ ownerId: gidOf(resources[stream], String(id)), ...rest })),
        },
      }));
      return mutateEach(api, "metafieldsSet", { metafields: "[MetafieldsSetInput!]!" }, calls);
    },
  });
}
