import { z } from "zod";
import { isPerson } from "../../records/person.ts";
import type { People, Treatment } from "../contract/people.ts";
import { type HubspotApi, objectsPath } from "./api.ts";
import { optOut, optOutsOf } from "./consent.ts";
import { matchingView } from "./matching.ts";
import { OPTED_OUT, readIds } from "./objects.ts";
import { loadProperties } from "./properties.ts";

/** Search compares phone numbers without their country code, so contacts are listed to find one. */
const PHONE_PAGES = 20;
const DELETES =
  "HubSpot's permanent delete removes the contact and its activity, with no recycle bin. Its deals and companies stay.";

interface Target {
  id: string;
  email?: string;
  optOuts: string[];
}

export function hubspotPeople(api: HubspotApi): People {
  return {
    async find({ kind, value }, search) {
      const { hides } = api.host;
      const names = [...(await loadProperties(api, "contacts")).keys(), OPTED_OUT];
      const fields = names.filter((name) => !hides("contacts", name));
      const where = kind === "email" ? [{ field: "email", op: "eq" as const, value }] : [];
      await search.read("contacts", { fields, where, pages: PHONE_PAGES });
    },

    async plan(person, _, records) {
      const ids = records.map(({ id }) => String(id));
      const live = await readIds(await matchingView(api, "contacts", "email", ["phone", "mobilephone"]), ids);
      return ids.map((id): Treatment => {
        const object = live.find((each) => each.id === id);
        const { email = null, phone, mobilephone, hs_additional_emails } = object?.properties ?? {};
        const own = [email, phone, mobilephone, ...(hs_additional_emails?.split(";") ?? [])];
        if (!object || !own.some((each) => isPerson(person, each)))
          return { id, effect: "by_hand", note: "This contact only mentions them. Edit it in HubSpot." };
        const optOuts = email ? optOutsOf(object) : [];
        const address = (!api.host.hides("contacts", "email") && email) || undefined;
        if (optOuts.length > 0 && !address)
          return {
            id,
            effect: "by_hand",
            note: "They opted out under a hidden column. Delete the contact in HubSpot.",
          };
        const note = optOuts.length > 0 ? `${DELETES} The address stays unsubscribed.` : DELETES;
        return {
          id,
          effect: "delete",
          note,
          address,
          target: JSON.stringify({ id, email: address, optOuts } satisfies Target),
        };
      });
    },

    async erase({ targets, others }) {
      for (const each of [...targets, ...others]) {
        const { id, email, optOuts }: Target = JSON.parse(each);
        const keepOptOuts = () => optOut(api, email ?? "", optOuts);
        if (targets.includes(each)) {
          // Writing the opt-out first proves that the key can restore it, should the delete take it along.
          await keepOptOuts();
          const path = `${objectsPath("contacts")}/gdpr-delete`;
          await api.send(z.unknown(), { method: "POST", path, json: { objectId: id } });
        } else if (
          optOuts.length > 0 &&
          (await readIds(await matchingView(api, "contacts", "email"), [id])).length > 0
        ) {
          // It was not deleted, and its person may have subscribed again since the approval.
          continue;
        }
        await keepOptOuts();
      }
    },
  };
}
