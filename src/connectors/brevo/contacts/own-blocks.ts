// Brevo ties an order to a contact, and a contact can be mailed unless it is blocked. So an order sync creates an
// unknown buyer blocked. That block is ours and no opt-out: syncs that can create contacts treat it as absent, and the
// first write that would have created it lifts the block. The result is then the same whichever sync comes first.
import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { DAY_MS } from "../../../time.ts";
import { chunks } from "../../shared/chunks.ts";
import { type Api, errorOf } from "../api.ts";
import { type Contact, contactPath } from "./contact.ts";
import { BATCH } from "./direct.ts";
import { findContacts } from "./finding.ts";
import { type Blocks, withOptOuts } from "./row.ts";
import { forgetOwnBlocks, noteOwnBlock, ownBlocksAmong } from "./suppression.ts";

/** How far back Brevo's statistics of a contact go. */
const HISTORY_MS = 90 * DAY_MS;

const events = z.array(z.unknown()).nullish();
const history = z.object({
  statistics: z
    .object({
      messagesSent: events,
      hardBounces: events,
      complaints: events,
      unsubscriptions: z.object({ userUnsubscription: events }).nullish(),
    })
    .nullish(),
});

/** Creates a buyer with the opt-outs on record, and blocked unless they consent. False if Brevo refuses the address. */
export async function createBuyer(api: Api, email: string, optOuts: string[], consents: boolean): Promise<boolean> {
  const { blocks } = withOptOuts({ attributes: {}, blocks: {} as Blocks, listIds: [] }, optOuts);
  const own = !consents && !blocks.emailBlacklisted;
  // It is noted first, because the contact may be created though the answer is lost.
  if (own) await noteOwnBlock(api, email);
  // Without `updateEnabled`, so that someone who subscribed a moment ago is not blocked.
  const json: Brevo.CreateContactRequest = { email, ...blocks, ...(own && { emailBlacklisted: true }) };
  const reply = await api.send({ method: "POST", path: "/contacts", json, accept: [400] });
  const { code, duplicates } = errorOf(reply);
  return reply.status < 400 || code === "duplicate_parameter" || duplicates.length > 0;
}

/** Lifts the blocks that Countersign set on any of `emails`, and gives those addresses. */
export async function liftOwnBlocks(api: Api, emails: string[]): Promise<Set<string>> {
  const lifted = new Set<string>();
  const contacts = await findContacts(api, [...(await ownBlocksAmong(api, emails)).keys()]);
  for (const part of chunks([...contacts], BATCH)) {
    const ours: string[] = [];
    for (const [email, found] of part) {
      if (!found?.awaitsConsent) continue;
      if (await mayHaveOptedOut(api, email, found)) await api.host.noteOptOuts(new Map([[email, ["email"]]]), "add");
      else ours.push(email);
    }
    if (ours.length === 0) continue;
    const json: Brevo.UpdateBatchContactsRequest = {
      contacts: ours.map((email) => ({ email, emailBlacklisted: false })),
    };
    await api.send({ method: "POST", path: "/contacts/batch", json });
    await forgetOwnBlocks(api, ours);
    for (const email of ours) lifted.add(email);
  }
  return lifted;
}

/** Between two reads the person may have subscribed in Brevo and left again. Any sign of that keeps the block. */
async function mayHaveOptedOut(api: Api, email: string, found: Contact): Promise<boolean> {
  const { createdAt = "", modifiedAt, listIds, listUnsubscribed } = found;
  if (listUnsubscribed?.length) return true;
  if (!listIds?.length && modifiedAt === createdAt) return false;
  if (listIds?.length && !(api.host.now() - Date.parse(createdAt) < HISTORY_MS)) return true;
  const { path, query } = contactPath(email);
  const { unsubscriptions, ...mail } = (await api.get(history, path, query)).statistics ?? {};
  return [unsubscriptions?.userUnsubscription, ...Object.values(mail)].some((each) => each?.length);
}
