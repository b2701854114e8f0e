import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { OperationError, suggest } from "../../../errors.ts";
import type { DataRecord } from "../../../records/values.ts";
import { HOUR_MS } from "../../../time.ts";
import { type Action, defineAction } from "../../contract/action.ts";
import type { Api, Route } from "../api.ts";
import { findContacts } from "../contacts/finding.ts";
import { anyRecord, CRM_ID, flatCrmRecord } from "../resources.ts";
import { address, label, values } from "./inputs.ts";

const NAMES_KEPT_MS = HOUR_MS;

const attributeList = z.array(z.object({ internalName: z.string(), isValueReadonly: z.boolean().nullish() }));
const linked = z.object({ linkedContactsIds: z.array(z.number()).nullish() });

const kinds = [
  { noun: "company", plural: "companies", path: "/companies", nameField: "name" },
  { noun: "deal", plural: "deals", path: "/crm/deals", nameField: "deal_name" },
] as const;

interface Change {
  name?: string;
  attributes?: DataRecord;
  contacts?: string[];
}

/** Create and update, for companies and for deals. Brevo has no upsert for either. */
export function crmActions(api: Api): Record<string, Action> {
  return Object.assign({}, ...kinds.map((kind) => actionsOf(api, kind)));
}

function actionsOf(api: Api, { noun, plural, path, nameField }: (typeof kinds)[number]): Record<string, Action> {
  const id = z.string().regex(CRM_ID, "it is not an id that Brevo gives");
  const companies = z.array(id).max(100).optional();
  const parts = {
    attributes: values.optional().describe(noun === "deal" ? "Such as amount, pipeline, deal_stage" : "Such as domain"),
    contacts: z.array(address).max(100).optional().describe("Existing contacts to link"),
  };

  /**
   * The route for these names has an hourly limit, so they are cached, and fetched again only before a name is refused.
   */
  async function check({ attributes = {} }: Change, renew = false): Promise<void> {
    if (Object.keys(attributes).length === 0) return;
    const load = async () => {
      const all = await api.checks.get(attributeList, `/crm/attributes/${plural}`);
      return { value: all.flatMap((each) => (each.isValueReadonly ? [] : each.internalName)), ttlMs: NAMES_KEPT_MS };
    };
    const names = await api.host.remember(`${noun} attributes`, load, renew);
    const unknown = Object.keys(attributes).find((name) => !names.includes(name));
    if (unknown === undefined) return;
    if (!renew) return check({ attributes }, true);
    const message = `input.attributes.${unknown}: a ${noun} has no such attribute that can be written.`;
    throw new OperationError("invalid_input", message, suggest(unknown, names));
  }

  async function contactIds(emails: string[]): Promise<number[]> {
    const found = await findContacts(api, emails);
    return emails.map((email, position) => {
      const contact = found.get(email);
      if (contact) return contact.id;
      const message = `input.contacts.${position}: Brevo has no such contact.`;
      throw new OperationError("invalid_input", message, "Propose upsert_contact first.");
    });
  }

  const after = ({ name, attributes }: Change) => ({ ...(name && { [nameField]: name }), ...attributes });
  const notes = ({ contacts = [] }: Change) => (contacts.length > 0 ? [`Links ${contacts.join(", ")}.`] : []);

  /** The route has an hourly limit, so one review, approval or attempt reads its record once. */
  const readings = new WeakMap<Change, Promise<DataRecord | null | undefined>>();

  async function changeOf(input: Change & { id: string }, route: Route = api) {
    if (!readings.has(input)) readings.set(input, route.find(anyRecord, `${path}/${input.id}`));
    const found = await readings.get(input);
    if (!found) return undefined;
    const live = flatCrmRecord(found);
    const before = Object.fromEntries(Object.keys(after(input)).map((name) => [name, live[name] ?? null]));
    return { label: String(live[nameField] ?? input.id), before, after: after(input) };
  }

  return {
    [`create_${noun}`]: defineAction({
      description: `Create a ${noun}.`,
      input: z.strictObject({
        name: label,
        ...parts,
        ...(noun === "deal" && { companyIds: companies }),
      }),
      risk: "low",
      repeat: "never",
      summary: ({ name }) => `Create the ${noun} ${name}`,
      check: (input) => check(input),
      preview: async (input) => ({
        changes: [{ label: input.name, before: null, after: after(input) }],
        notes: notes(input),
      }),
      async run({ name, attributes, contacts, companyIds }) {
        const json: Brevo.PostCompaniesRequest & Brevo.PostCrmDealsRequest = {
          name,
          attributes,
          linkedContactsIds: contacts && (await contactIds(contacts)),
          linkedCompaniesIds: companyIds as string[] | undefined,
        };
        const reply = await api.send({ method: "POST", path, json });
        return { reply: reply.json, httpStatus: reply.status };
      },
    }),

    [`update_${noun}`]: defineAction({
      description: `Update a ${noun}.`,
      input: z
        .strictObject({ id, name: label.optional(), ...parts })
        .refine((input) => input.name ?? input.attributes ?? input.contacts, "give a name, attributes or contacts"),
      risk: "low",
      repeat: "always",
      summary: (input) => `Update the ${noun} ${input.id}`,
      check: (input) => check(input),
      async preview(input) {
        const change = await changeOf(input, api.checks);
        if (!change) return { notes: [`Brevo has no such ${noun}, so applying would fail.`] };
        return { changes: [change], notes: notes(input) };
      },
      async *replaces(input) {
        yield (await changeOf(input)) ?? { before: null, after: null };
      },
      async touches(input) {
        const change = await changeOf(input);
        return change ? [{ stream: plural, identity: { match: input.id }, ...change }] : [];
      },
      async run({ id: recordId, name, attributes, contacts }) {
        const json: Omit<Brevo.PatchCompaniesIdRequest & Brevo.PatchCrmDealsIdRequest, "id"> = { name, attributes };
        if (contacts) {
          // The links that are sent replace those that were there.
          const { linkedContactsIds } = await api.get(linked, `${path}/${recordId}`);
          json.linkedContactsIds = [...new Set([...(linkedContactsIds ?? []), ...(await contactIds(contacts))])];
        }
        const reply = await api.send({ method: "PATCH", path: `${path}/${recordId}`, json });
        return { reply: reply.json, httpStatus: reply.status };
      },
    }),
  };
}
