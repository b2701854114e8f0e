import type { DataRecord } from "../../../records/values.ts";
import type { WriteRecord } from "../../contract/destination.ts";
import { type Attributes, fitValue } from "../attributes.ts";
import { isListOptOut, joinable } from "./contact.ts";

/** `false` would lift a block, so the type does not allow it. */
export interface Blocks {
  emailBlacklisted?: true;
  smsBlacklisted?: true;
}

/** One contact, ready for any of Brevo's write routes. */
export interface Row {
  /** Its place in the batch. */
  position: number;
  email: string;
  attributes: DataRecord;
  blocks: Blocks;
  listIds: number[];
  /** The sync's other lists, which it joins as well if its contact turns out to have been deleted. */
  listsIfGone?: number[];
  /** It probably exists. */
  known: boolean;
  renameFrom?: string;
  /** The address that the same person had until now. */
  formerly?: string;
  /** An order sync had created it blocked, and this write has lifted that block. */
  unblocked?: boolean;
  /** The opt-outs in the connection's suppression list. No route may create the contact without them. */
  recorded?: string[];
  /** The lists from which the person unsubscribed under an earlier address. */
  leftLists?: string[];
  /** Why Brevo would refuse it, or silently lose a part of it. */
  fault?: string;
}

const ADDRESS = /^[^\s@;,]+@[^\s@;,]+\.[^\s@;,.]{2,}$/;
const NO_LISTS: number[] = [];

export function rowOf(record: WriteRecord, position: number, known: Attributes): Row {
  const { email: _, emailBlacklisted, smsBlacklisted, ...given } = record.values;
  const blocks: Blocks = {};
  if (emailBlacklisted === true) blocks.emailBlacklisted = true;
  if (smsBlacklisted === true) blocks.smsBlacklisted = true;

  const attributes: DataRecord = {};
  let fault = ADDRESS.test(record.match) ? undefined : "invalid_email:email";
  for (const name in given) {
    if (given[name] === undefined) continue;
    const attribute = known.get(name);
    const value = attribute?.writable ? fitValue(attribute, given[name]) : undefined;
    if (value !== undefined) attributes[name] = value;
    else fault ??= attribute?.writable ? `invalid_value:${name}` : `unknown_attribute:${name}`;
  }
  const row = {
    position,
    email: record.match,
    attributes,
    blocks,
    listIds: blocks.emailBlacklisted ? NO_LISTS : (record.join?.map(Number) ?? NO_LISTS),
    known: record.known || record.again === true,
    renameFrom: record.renameFrom,
    formerly: record.formerly,
    fault,
  };
  return record.optOuts ? withOptOuts({ ...row, leftLists: record.optOuts.filter(isListOptOut) }, record.optOuts) : row;
}

type Body = Pick<Row, "attributes" | "blocks" | "listIds">;

/** Adds the opt-outs that a person had on an earlier contact to the row that will create their new one. */
export function withOptOuts<T extends Body>(row: T, optOuts: string[]): T {
  const blocks = { ...row.blocks };
  // An opt-out from a consent group cannot be written, so the contact gets the block that includes it.
  if (optOuts.some((each) => each !== "sms" && each !== "whatsapp" && !isListOptOut(each)))
    blocks.emailBlacklisted = true;
  if (optOuts.includes("sms")) blocks.smsBlacklisted = true;
  // A WhatsApp block cannot be written either, so the WhatsApp number is left out.
  const { WHATSAPP: _, ...rest } = row.attributes;
  const attributes = optOuts.includes("whatsapp") ? rest : row.attributes;
  return { ...row, blocks, attributes, listIds: blocks.emailBlacklisted ? NO_LISTS : joinable(row.listIds, optOuts) };
}

/** Brevo clears an attribute for an empty text. Its specification has no null, which is reported to change nothing. */
export function withBlanks(attributes: DataRecord): Record<string, string> {
  return Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, (value ?? "") as string]));
}

/** What the single and batch routes take beside the contact's identifier. */
export function bodyOf({ attributes: all, blocks, listIds }: Body) {
  const { EXT_ID, ...rest } = all;
  const attributes = EXT_ID ? rest : all;
  return {
    ...(Object.keys(attributes).length > 0 && { attributes: withBlanks(attributes) }),
    ...(EXT_ID ? { ext_id: String(EXT_ID) } : {}),
    ...(listIds.length > 0 && { listIds }),
    ...blocks,
  };
}
