import { z } from "zod";
import { type Action, type ActionResult, defineAction, type Preview } from "../../contract/action.ts";
import { preconditionOf, requirePrecondition } from "../../shared/precondition.ts";
import type { Api } from "../api.ts";
import { optOutsOf } from "../contacts/contact.ts";
import { findContacts } from "../contacts/finding.ts";
import { allOf, createList, matching, moveMembers, type Reference, reference, resolve } from "../lists.ts";
import {
  address,
  describeList,
  label,
  listInWords,
  nameOf,
  optOutsInWords,
  people,
  SHOWN,
  touchedContact,
} from "./inputs.ts";

const ON_LIST = "On the list";

export function listActions(api: Api): Record<string, Action> {
  const emails = z.array(address).min(1);
  const membership = z.strictObject({ list: reference.describe("Id or name"), emails });

  /** Reads the contacts first, to leave out those who unsubscribed from the list and to see who is already a member. */
  async function add(listId: number, addresses: string[]): Promise<ActionResult> {
    const found = await findContacts(api, addresses);
    const left = (email: string) => found.get(email)?.listUnsubscribed?.includes(listId);
    const joining = [...new Set(addresses)].filter((email) => !left(email));
    const unmoved = new Set(await moveMembers(api, listId, "add", joining));
    const failed = (email: string) =>
      left(email) || (unmoved.has(email) && !found.get(email)?.listIds?.includes(listId));
    const failedPositions = addresses.flatMap((email, position) => (failed(email) ? [position] : []));
    return { reply: { listId, notAdded: failedPositions.length }, failedPositions };
  }

  async function previewMove(
    list: Reference,
    addresses: string[],
    joining: boolean,
    precondition?: string,
  ): Promise<Preview> {
    const { id, words } = await describeList(api, list);
    requirePrecondition(precondition, id ?? null, "The list of this name");
    const shown = addresses.slice(0, SHOWN);
    const found = await findContacts(api, shown);
    const changes = shown.map(async (email) => {
      const contact = found.get(email);
      if (!contact) {
        // A proposal ahead of this one may create it, so the approver sees the most that can happen.
        const label = `${email} (not a contact yet, and passed over unless it is one by then)`;
        return { label, before: { [ON_LIST]: false }, after: { [ON_LIST]: joining } };
      }
      const optOuts = optOutsOf(contact);
      const onList = contact.listIds?.some((each) => each === id) ?? false;
      const left = contact.listUnsubscribed?.some((each) => each === id);
      return {
        label: optOuts.length > 0 ? `${email} (stays opted out of: ${await optOutsInWords(api, optOuts)})` : email,
        before: { [ON_LIST]: onList },
        after: { [ON_LIST]: joining && (onList || !left) },
      };
    });
    return {
      changes: await Promise.all(changes),
      omitted: addresses.length - shown.length,
      leavesList: !joining || undefined,
      notes: [`List: ${words}.`],
    };
  }

  /** A name may belong to a list that a proposal ahead of this one creates, so only an id must exist already. */
  async function listPrecondition({ list }: z.infer<typeof membership>): Promise<string | undefined> {
    const toCome = typeof list === "string" && matching(await allOf(api, "lists"), list).length === 0;
    return toCome ? undefined : preconditionOf(await idOf(list));
  }

  async function idOf(list: Reference, precondition?: string): Promise<number> {
    const { id } = await resolve(api, "lists", list, "input.list");
    requirePrecondition(precondition, id, "The list of this name");
    return id;
  }

  /** No sync can name a list that does not exist yet, so a move to one is no concern of theirs. */
  async function moves(list: Reference, addresses: string[], move: "join" | "leave") {
    const [found] = matching(await allOf(api, "lists"), list);
    return found
      ? addresses.map((email, position) => touchedContact(email, { [move]: [`${found.id}`], position }))
      : [];
  }

  function summaries(sentence: (who: string, list: string) => string) {
    const summary = (input: z.infer<typeof membership>) => sentence(people(input.emails), listInWords(input.list));
    const namedSummary = async (input: z.infer<typeof membership>) =>
      summary({ ...input, list: await nameOf(api, input.list) });
    return { summary, namedSummary };
  }

  return {
    create_list: defineAction({
      description: "Create a list, with existing contacts as members. A list that has the name already is used.",
      input: z.strictObject({
        name: label,
        folder: reference.optional().describe("Id or name"),
        emails: emails.optional(),
      }),
      risk: "low",
      repeat: "always",
      stream: () => "contacts",
      summary: (input) => `Create the list ${input.name}${input.emails ? ` with ${people(input.emails)}` : ""}`,
      async check({ folder }) {
        if (folder !== undefined) await resolve(api, "folders", folder, "input.folder");
      },
      items: "emails",
      async preview(input) {
        const { id, words } = await describeList(api, input.name);
        const notes = id === undefined ? [] : [`${words} exists already, and is used in place of a new list.`];
        return { ...(await previewMove(input.name, input.emails ?? [], true)), notes };
      },
      touches: (input) => moves(input.name, input.emails ?? [], "join"),
      async run(input) {
        const found = (await allOf(api, "lists")).find(({ name }) => name.toLowerCase() === input.name.toLowerCase());
        return add(found?.id ?? (await createList(api, input.name, input.folder)), input.emails ?? []);
      },
    }),

    add_to_list: defineAction({
      description: "Add any number of existing contacts to a list.",
      input: membership,
      risk: "low",
      repeat: "always",
      stream: () => "contacts",
      ...summaries((who, list) => `Add ${who} to ${list}`),
      items: "emails",
      precondition: listPrecondition,
      preview: (input, precondition) => previewMove(input.list, input.emails, true, precondition),
      touches: (input) => moves(input.list, input.emails, "join"),
      run: async (input, { precondition }) => add(await idOf(input.list, precondition), input.emails),
    }),

    remove_from_list: defineAction({
      description: "Take any number of contacts off a list. The contacts stay.",
      input: membership,
      risk: "medium",
      repeat: "always",
      hazards: () => ["deletes"],
      stream: () => "contacts",
      ...summaries((who, list) => `Remove ${who} from ${list}`),
      items: "emails",
      precondition: listPrecondition,
      preview: (input, precondition) => previewMove(input.list, input.emails, false, precondition),
      touches: (input) => moves(input.list, input.emails, "leave"),
      async run(input, { precondition }) {
        const id = await idOf(input.list, precondition);
        const unique = [...new Set(input.emails)];
        return {
          reply: { listId: id, removed: unique.length - (await moveMembers(api, id, "remove", unique)).length },
        };
      },
    }),
  };
}
