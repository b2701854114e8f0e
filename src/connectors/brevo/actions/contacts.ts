import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { OperationError, suggest } from "../../../errors.ts";
import type { DataRecord } from "../../../records/values.ts";
import { type Action, defineAction } from "../../contract/action.ts";
import type { Api } from "../api.ts";
import { attributesOf, fitValue } from "../attributes.ts";
import { contactPath, joinable, optOutsOf, recordOf } from "../contacts/contact.ts";
import { valuesOf } from "../contacts/destination.ts";
import { findContact } from "../contacts/finding.ts";
import { liftOwnBlocks } from "../contacts/own-blocks.ts";
import { type Blocks, bodyOf, withOptOuts } from "../contacts/row.ts";
import { forgetOwnBlocks } from "../contacts/suppression.ts";
import { listIdsOf, type Reference, reference } from "../lists.ts";
import { address, describeList, listInWords, nameOf, optOutsInWords, touchedContact, values } from "./inputs.ts";

const forms: Record<string, string> = {
  number: "a number",
  boolean: "true or false",
  date: "a date as YYYY-MM-DD",
  phone: "a phone number with its country code",
};

/** Brevo silently drops an unknown attribute or a value of the wrong type, so both are refused here. */
async function fitAttributes(api: Api, given: DataRecord = {}): Promise<DataRecord> {
  const fitted: DataRecord = {};
  for (const [spelled, value] of Object.entries(given)) {
    const known = await attributesOf(api);
    const attribute = known.get(spelled.toUpperCase());
    const refuse = (cause: string, next: string) =>
      new OperationError("invalid_input", `input.attributes.${spelled}: ${cause}`, next);
    if (spelled.toUpperCase() === "EMAIL")
      throw refuse("a new address would resubscribe a blocked contact.", "Leave it out, and upsert the new address.");
    if (!attribute?.writable) {
      const names = [...known.values()].flatMap((each) => (each.writable ? each.name : []));
      const next = `${suggest(spelled, names)} Or apply create_attribute first.`;
      throw refuse("Brevo has no such attribute that can be written.", next);
    }
    fitted[attribute.name] = fitValue(attribute, value);
    if (fitted[attribute.name] !== undefined) continue;
    const choices =
      attribute.options && `${attribute.type === "array" ? "a list of" : "one of"} ${attribute.options.join(", ")}`;
    throw refuse(
      "Brevo would not keep this value.",
      `Give ${choices ?? forms[attribute.type] ?? "text"}, or null to clear it.`,
    );
  }
  return fitted;
}

const upsertSummary = (email: string, lists: Reference[]) =>
  `Create or update the contact ${email}${lists.length > 0 ? `, and add it to ${lists.map(listInWords).join(" and ")}` : ""}`;

export function contactActions(api: Api): Record<string, Action> {
  const post = async (json: Brevo.CreateContactRequest) => {
    const reply = await api.send({ method: "POST", path: "/contacts", json: { ...json, updateEnabled: true } });
    return { reply: reply.json, httpStatus: reply.status };
  };
  const consent = z.strictObject({
    email: address,
    channel: z.enum(["email", "sms"]).optional().describe("Default email"),
  });
  const flagOf = (channel = "email") => (channel === "sms" ? "smsBlacklisted" : "emailBlacklisted");
  const consentChange = async ({ email, channel }: z.infer<typeof consent>, blocked: boolean) => {
    const found = await findContact(api, email);
    const flag = flagOf(channel);
    return { label: email, before: found && { [flag]: recordOf(found)[flag] }, after: { [flag]: blocked } };
  };
  const recordedFor = async (email: string) => (await api.host.recallOptOuts([email])).get(email) ?? [];
  const requireNoOptOut = async ({ email, forgetOptOut }: { email: string; forgetOptOut?: boolean }) => {
    const found = forgetOptOut ? null : await findContact(api, email);
    if (!found || optOutsOf(found).length === 0) return;
    throw new OperationError(
      "invalid_input",
      "input.email: this contact has opted out, and Brevo forgets that with the contact.",
      "Keep the contact. To erase the person and keep the opt-out, use records.requestErasure. Otherwise set forgetOptOut.",
    );
  };

  return {
    upsert_contact: defineAction({
      description: "Create a contact or update it. Never lifts an opt-out.",
      input: z.strictObject({
        email: address,
        attributes: values.optional().describe("By attribute name; null clears"),
        listIds: z.array(reference).max(50).optional().describe("Lists to join, by id or name"),
      }),
      risk: "low",
      repeat: "always",
      stream: () => "contacts",
      summary: ({ email, listIds = [] }) => upsertSummary(email, listIds),
      namedSummary: async ({ email, listIds = [] }) =>
        upsertSummary(email, await Promise.all(listIds.map((list) => nameOf(api, list)))),
      check: async ({ attributes }) => void (await fitAttributes(api, attributes)),
      async preview({ email, attributes = {}, listIds = [] }) {
        const after = Object.fromEntries(
          Object.entries(attributes).map(([name, value]) => [name.toUpperCase(), value]),
        );
        const found = await findContact(api, email);
        const before = found && valuesOf(found, Object.keys(after), await attributesOf(api));
        const notes: string[] = [];
        const recorded = await recordedFor(email);
        const { blocks } = withOptOuts({ attributes, blocks: {} as Blocks, listIds: [] }, found ? [] : recorded);
        for (const list of blocks.emailBlacklisted ? [] : listIds) {
          const { id, words } = await describeList(api, list);
          const left = found?.listUnsubscribed?.some((each) => each === id);
          notes.push(left ? `Unsubscribed from ${words}, and is not added to it.` : `Joins ${words}.`);
        }
        if (!found && recorded.length > 0)
          notes.push(
            `A deleted contact of this address had opted out (${await optOutsInWords(api, recorded)}), so it is created blocked.`,
          );
        else if (!found || found.awaitsConsent) notes.push("A new contact can be sent campaigns.");
        else if (optOutsOf(found).length > 0)
          notes.push(`Stays opted out of: ${await optOutsInWords(api, optOutsOf(found))}.`);
        return { changes: [{ label: email, before, after }], notes };
      },
      async *replaces({ email, attributes }) {
        const after = await fitAttributes(api, attributes);
        const found = await findContact(api, email);
        yield { before: found ? valuesOf(found, Object.keys(after), await attributesOf(api)) : null, after };
      },
      async touches({ email, attributes, listIds }) {
        const after = await fitAttributes(api, attributes);
        const names = Object.keys(after);
        const found = names.length > 0 && (await findContact(api, email));
        const before = found ? valuesOf(found, names, await attributesOf(api)) : {};
        return [touchedContact(email, { before, after, join: (await listIdsOf(api, listIds)).map(String) })];
      },
      async run({ email, attributes, listIds }) {
        const row = {
          attributes: await fitAttributes(api, attributes),
          listIds: await listIdsOf(api, listIds),
          blocks: {},
        };
        const recorded = await recordedFor(email);
        const found = recorded.length + row.listIds.length > 0 && (await findContact(api, email));
        await liftOwnBlocks(api, [email]);
        const safe = found ? { ...row, listIds: joinable(row.listIds, optOutsOf(found)) } : withOptOuts(row, recorded);
        return post({ email, ...bodyOf(safe) });
      },
    }),

    delete_contact: defineAction({
      description: "Delete a contact and its history.",
      input: z.strictObject({
        email: address,
        forgetOptOut: z.boolean().optional().describe("Needed to delete a contact who has opted out"),
      }),
      risk: "high",
      repeat: "always",
      hazards: ({ forgetOptOut }) => (forgetOptOut ? ["deletes", "lifts_opt_out"] : ["deletes"]),
      summary: ({ email }) => `Delete the contact ${email}`,
      check: requireNoOptOut,
      async preview({ email, forgetOptOut }) {
        const found = await findContact(api, email);
        const forgets = "The contact has opted out. If it is ever created again, it can be mailed.";
        if (!found) {
          const lifts = forgetOptOut && (await recordedFor(email)).length > 0;
          return { notes: ["Brevo has no such contact, so nothing would change there.", ...(lifts ? [forgets] : [])] };
        }
        return {
          changes: [{ label: email, before: recordOf(found), after: null }],
          notes: optOutsOf(found).length > 0 ? [forgets] : [],
        };
      },
      async *replaces({ email }) {
        const [found, known] = await Promise.all([findContact(api, email), attributesOf(api)]);
        const entered = Object.keys(found?.attributes ?? {}).filter((name) => known.get(name)?.writable);
        yield { before: found ? valuesOf(found, entered, known) : null, after: null };
      },
      touches: async ({ email }) => [touchedContact(email, { after: null })],
      async run(input) {
        // The person may have opted out since this was approved.
        await requireNoOptOut(input);
        const { status } = await api.send({ method: "DELETE", ...contactPath(input.email), accept: [404] });
        if (input.forgetOptOut) await api.host.noteOptOuts(new Map([[input.email, []]]), "replace");
        return { httpStatus: status };
      },
    }),

    unsubscribe: defineAction({
      description: "Block campaigns to an address. An unknown one is created, blocked.",
      input: consent,
      risk: "medium",
      repeat: "always",
      summary: ({ email, channel = "email" }) => `Unsubscribe ${email} from all ${channel} campaigns`,
      preview: async (input) => ({ changes: [await consentChange(input, true)] }),
      async run({ email, channel = "email" }) {
        // This too may create the contact, which must not lose the opt-outs of its other channels.
        const recorded = await recordedFor(email);
        const gone = recorded.length > 0 && !(await findContact(api, email));
        await api.host.noteOptOuts(new Map([[email, [channel]]]), "add");
        const { blocks } = withOptOuts({ attributes: {}, blocks: {}, listIds: [] }, gone ? recorded : []);
        return post({ email, ...blocks, [flagOf(channel)]: true });
      },
    }),

    resubscribe: defineAction({
      description: "Lift a contact's block, at the person's own request.",
      input: consent,
      risk: "high",
      // A repeat could undo an opt-out that came in between.
      repeat: "never",
      hazards: () => ["lifts_opt_out"],
      summary: ({ email, channel = "email" }) => `Resubscribe ${email} to ${channel} campaigns`,
      preview: async (input) => ({
        changes: [await consentChange(input, false)],
        notes: [
          "Approve only if the person asked for this. Opt-outs from single lists and from transactional email stay.",
        ],
      }),
      async run({ email, channel = "email" }) {
        const json: Omit<Brevo.UpdateContactRequest, "identifier"> = { [flagOf(channel)]: false };
        const { status } = await api.send({ method: "PUT", ...contactPath(email), json });
        await forgetOwnBlocks(api, [email]);
        const rest = (await recordedFor(email)).filter((each) => each !== channel);
        await api.host.noteOptOuts(new Map([[email, rest]]), "replace");
        return { httpStatus: status };
      },
    }),
  };
}
