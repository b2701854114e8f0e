import type { Brevo } from "@getbrevo/brevo";
import { mentionsOf } from "../../records/mentions.ts";
import { isPerson, type Person } from "../../records/person.ts";
import type { DataRecord } from "../../records/values.ts";
import type { People, Treatment } from "../contract/people.ts";
import { isFault } from "../contract/provider-error.ts";
import { type Api, errorOf } from "./api.ts";
import { PHONES } from "./attributes.ts";
import { type Contact, contactPath, emailOf, optOutsOf, recordOf } from "./contacts/contact.ts";
import { findContact, findHolder } from "./contacts/finding.ts";

/** Brevo cannot list one contact's orders, and the lowest plan allows 100 requests an hour for these routes. */
const PAGES = 5;
const LOGS = "Logs of transactional email stay until you delete them in Brevo, under Transactional.";

const notes: Record<string, string> = {
  orders: "Brevo's API cannot delete an order. Ask Brevo's support, unless the order must be kept.",
  deals: "A deal is the company's own record. Take what names the person out of it in Brevo.",
};

interface Target {
  id: number;
  /** The contact that takes its place, to hold its opt-outs. */
  blocked?: Brevo.CreateContactRequest;
}

export function brevoPeople(api: Api): People {
  async function contactsOf({ kind, value }: Person): Promise<Set<string>> {
    if (kind === "email") return new Set([value]);
    const ids = new Set<string>();
    for (const name of PHONES) {
      const holder = await findHolder(api, name, value.slice(1));
      if (holder) ids.add(String(holder.id));
    }
    return ids;
  }

  return {
    async find(person, search) {
      const ids: unknown[] = [];
      for (const id of await contactsOf(person))
        ids.push(...(await search.read("contacts", { id })).map((record) => record.id));
      const mentions = mentionsOf(person.value);
      const holds = (record: DataRecord) =>
        mentions(record) || [record.contact_id, record.linkedContactsIds].flat().some((id) => id && ids.includes(id));
      // Without the eCommerce app there are no orders.
      const isAbsent = (error: unknown) => isFault(error, "account") && error.fault.reason === "not_permitted";
      await search.read("orders", { holds, isAbsent, pages: PAGES });
      await search.read("deals", { holds, pages: PAGES });
    },

    async plan(person, stream, records) {
      const treatments: Treatment[] = [];
      for (const record of records) {
        const id = String(record.id);
        // This read also puts the contact's opt-outs on the connection's suppression list.
        const found = stream === "contacts" && (await findContact(api, id));
        const byHand = { effect: "by_hand", note: notes[stream] ?? "Check this contact in Brevo." } as const;
        treatments.push({ id, ...(found && isOwn(person, found) ? treatmentOf(api, found) : byHand) });
      }
      return treatments;
    },

    async erase({ targets, others }) {
      for (const each of [...targets, ...others]) {
        const { id, blocked }: Target = JSON.parse(each);
        if (targets.includes(each)) await api.send({ method: "DELETE", ...contactPath(String(id)), accept: [404] });
        if (!blocked) continue;
        const reply = await api.send({ method: "POST", path: "/contacts", json: blocked, accept: [400] });
        if (reply.status < 400 || errorOf(reply).code === "duplicate_parameter") continue;
        const summary = "the contact is deleted, but Brevo did not take the one that holds its opt-out.";
        throw api.host.error({
          kind: "refused",
          reason: "opt_out_failed",
          summary,
          next: "Block the address in Brevo.",
        });
      }
    },
  };
}

function isOwn(person: Person, found: Contact): boolean {
  const record = recordOf(found);
  return ["email", ...PHONES].some((name) => isPerson(person, record[name]));
}

/** Brevo forgets an opt-out with its contact, so a contact that has one is replaced by a bare, blocked one. */
function treatmentOf({ host }: Api, found: Contact): Treatment {
  const address = (!host.hides("contacts", "email") && emailOf(found)) || undefined;
  const optOuts = optOutsOf(found);
  const targetOf = (blocked?: Target["blocked"]) => JSON.stringify({ id: found.id, blocked } satisfies Target);
  if (optOuts.length === 0)
    return { effect: "delete", note: `The contact is deleted with its history. ${LOGS}`, address, target: targetOf() };
  if (optOuts.includes("whatsapp")) {
    const note = "They opted out of WhatsApp, which the API cannot restore. Clear the contact's attributes in Brevo.";
    return { effect: "by_hand", note };
  }
  const [email, SMS] = [emailOf(found), found.smsBlacklisted ? found.attributes?.SMS : undefined];
  const held = Object.entries(found.attributes ?? {}).filter(([name, value]) => value && !(SMS && name === "SMS"));
  if (held.length === 0 && !found.listIds?.length && (found.emailBlacklisted || !email))
    return {
      effect: "keep",
      note: "This blocked contact has no attributes, and stays so that the opt-out is not lost.",
    };
  if ((email && !address) || (SMS && host.hides("contacts", "SMS")))
    return {
      effect: "by_hand",
      note: "They opted out under a hidden column. Clear the contact's attributes in Brevo.",
    };
  return {
    effect: "anonymise",
    address,
    note: `They opted out. The contact is deleted with its history, and replaced by a blocked one that has only the address, and the number if they refused SMS. ${LOGS}`,
    target: targetOf({
      ...(email && { email, emailBlacklisted: true }),
      smsBlacklisted: found.smsBlacklisted === true,
      ...(SMS ? { attributes: { SMS: String(SMS) } } : {}),
    }),
  };
}
