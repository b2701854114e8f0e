import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { OperationError, suggest } from "../../errors.ts";
import { DAY_MS } from "../../time.ts";
import type { Outcome } from "../contract/destination.ts";
import { isFault, type ProviderFault } from "../contract/provider-error.ts";
import { chunks } from "../shared/chunks.ts";
import { faultOf } from "../shared/http-faults.ts";
import { parseReply } from "../shared/reply.ts";
import { type Api, errorOf } from "./api.ts";

const PAGE = 50;
const MEMBERS_A_REQUEST = 150;
export const HOLDING_LIST = "Countersign imports";

const named = z.object({ id: z.number(), name: z.string(), uniqueSubscribers: z.number().optional() });
export type Named = z.infer<typeof named>;
const namedPage = z.object({ lists: z.array(named).optional(), folders: z.array(named).optional() });
const created = z.object({ id: z.number() });
const moved = z.object({ contacts: z.object({ failure: z.array(z.unknown()).nullish() }) });

/** A list or folder, by id or by name. */
export const reference = z.union([z.int().positive(), z.string().trim().min(1).max(255)]);
export type Reference = z.infer<typeof reference>;
type Kind = "lists" | "folders";

export function allOf(api: Api, kind: Kind): Promise<Named[]> {
  const load = async () => {
    const all: Named[] = [];
    for (let offset = 0; all.length === offset; offset += PAGE) {
      const page = await api.get(namedPage, `/contacts/${kind}`, { limit: PAGE, offset, sort: "asc" });
      all.push(...(page[kind] ?? []));
    }
    return all;
  };
  return api.once(kind, load);
}

/** Brevo lets several share a name. Letter case does not tell them apart here. */
export function matching(all: Named[], wanted: Reference): Named[] {
  if (typeof wanted === "number") return all.filter(({ id }) => id === wanted);
  const byName = all.filter(({ name }) => name.trim().toLowerCase() === wanted.toLowerCase());
  return byName.length > 0 ? byName : all.filter(({ id }) => String(id) === wanted);
}

/** Throws `invalid_input`, naming `path`, unless exactly one matches. */
export async function resolve(api: Api, kind: Kind, wanted: Reference, path: string): Promise<Named> {
  const all = await allOf(api, kind);
  const [found, ...others] = matching(all, wanted);
  if (found && others.length === 0) return found;
  if (found) {
    const next = `Give the id of one: ${[found, ...others].map(({ id }) => id).join(", ")}.`;
    throw new OperationError("invalid_input", `${path}: several ${kind} in Brevo have this name.`, next);
  }
  const names = all.map(({ name }) => name);
  const next = typeof wanted === "number" ? `Read the stream "${kind}" for their ids.` : suggest(wanted, names);
  throw new OperationError("invalid_input", `${path}: Brevo has no such ${kind.slice(0, -1)}.`, next);
}

export async function resolveLists(api: Api, wanted: Reference[] = [], path = "listIds"): Promise<Named[]> {
  return Promise.all(wanted.map((each, index) => resolve(api, "lists", each, `${path}.${index}`)));
}

/** Only names need a request. Ids are returned as they are. */
export function listIdsOf(api: Api, wanted: Reference[] = [], path = "listIds"): Promise<number[]> {
  return Promise.all(
    wanted.map(async (each) => (typeof each === "number" ? each : (await resolve(api, "lists", each, path)).id)),
  );
}

/** In the account's first folder, unless one is named. */
export async function createList(api: Api, name: string, folder?: Reference): Promise<number> {
  const create = async (kind: Kind, json: Brevo.CreateListRequest | Brevo.CreateUpdateFolder) => {
    const reply = await api.send({ method: "POST", path: `/contacts/${kind}`, json }).finally(() => api.forget(kind));
    return parseReply(api.host, created, reply.json).id;
  };
  const home =
    folder === undefined ? (await allOf(api, "folders"))[0] : await resolve(api, "folders", folder, "folder");
  return create("lists", { name, folderId: home?.id ?? (await create("folders", { name: "Countersign" })) });
}

/** An import must name a list. Contacts that are to join none pass through this one, which may be deleted at will. */
export function holdingListId(api: Api, renew = false): Promise<number> {
  const load = async () => {
    const [found] = matching(await allOf(api, "lists"), HOLDING_LIST);
    return { value: found?.id ?? (await createList(api, HOLDING_LIST)), ttlMs: DAY_MS };
  };
  // Batches that are in flight together share one answer, so that only one of them creates the list.
  return api.once(`${HOLDING_LIST} ${renew}`, () => api.host.remember(HOLDING_LIST, load, renew));
}

/** Throws an account error if a list has been deleted, since every record would otherwise be rejected for it. */
export async function requireListsRemain(api: Api, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  const all = await allOf(api, "lists");
  const gone = ids.find((id) => matching(all, id).length === 0);
  if (gone === undefined) return;
  const next = "Save the sync again with a list that exists.";
  throw api.host.error({ kind: "account", reason: "list_missing", summary: `Brevo has no list ${gone}.`, next });
}

/** Gives the addresses that did not move: they were there already, or are no contacts. */
export async function moveMembers(api: Api, listId: number, move: "add" | "remove", emails: string[]) {
  const unmoved: string[] = [];
  for (const part of chunks(emails, MEMBERS_A_REQUEST)) {
    const json: Brevo.AddContactToListRequestBody = { emails: part };
    const path = `/contacts/lists/${listId}/contacts/${move}`;
    const reply = await api.send({ method: "POST", path, json, accept: [400] });
    if (reply.status !== 400) {
      const { failure } = parseReply(api.host, moved, reply.json).contacts;
      unmoved.push(...(failure ?? []).map((email) => String(email).toLowerCase()));
    } else if (/already|not exist/i.test(errorOf(reply).message)) unmoved.push(...part);
    else throw api.host.error(faultOf(reply) as ProviderFault);
  }
  return unmoved;
}

/** A list that has been deleted has no members left to take off. */
export async function leaveList(api: Api, list: string, emails: string[]): Promise<Outcome[]> {
  try {
    await moveMembers(api, Number(list), "remove", emails);
  } catch (error) {
    const deleted = isFault(error, "not_found") && matching(await allOf(api, "lists"), Number(list)).length === 0;
    if (!deleted) throw error;
  }
  return emails.map(() => ({ status: "ok" }));
}
