import type { DataRecord } from "../../../records/values.ts";
import type { WriteRecord } from "../../destination.ts";
import { type Attributes, fitValue } from "../attributes.ts";

/** `false` would lift a block, so the type has no room for it. */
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
  /** It probably exists. */
  known: boolean;
  renameFrom?: string;
  /** Why Brevo would refuse it, or silently lose a part of it. */
  fault?: string;
}

const ADDRESS = /^[^\s@;,]+@[^\s@;,]+\.[^\s@;,.]{2,}$/;
const NO_LISTS: number[] = [];

export function rowOf(record: WriteRecord, position: number, known: Attributes, listIds: number[]): Row {
  const { email: _, emailBlacklisted, smsBlacklisted, ...given } = record.values;
  const { optOuts = [] } = record;
  // An opt-out from one list or consent group cannot be written, so a new address gets the block that includes it.
  const blockEmail = emailBlacklisted === true || optOuts.some((each) => each !== "sms" && each !== "whatsapp");
  const blocks: Blocks = {};
  if (blockEmail) blocks.emailBlacklisted = true;
  if (smsBlacklisted === true || optOuts.includes("sms")) blocks.smsBlacklisted = true;

  const attributes: DataRecord = {};
  let fault = ADDRESS.test(record.match) ? undefined : "invalid_email:email";
  for (const name in given) {
    // Nor can a WhatsApp block be written, so the number stays behind.
    if (given[name] === undefined || (name === "WHATSAPP" && optOuts.includes("whatsapp"))) continue;
    const attribute = known.get(name);
    const value = attribute?.writable ? fitValue(attribute, given[name]) : undefined;
    if (value !== undefined) attributes[name] = value;
    else fault ??= attribute?.writable ? `invalid_value:${name}` : `unknown_attribute:${name}`;
  }
  return {
    position,
    email: record.match,
    attributes,
    blocks,
    listIds: blockEmail ? NO_LISTS : listIds,
    known: record.known || record.again === true,
    renameFrom: record.renameFrom,
    fault,
  };
}

/** What the single and batch routes take beside the contact's identifier. */
export function bodyOf({ attributes: all, blocks, listIds }: Pick<Row, "attributes" | "blocks" | "listIds">) {
  const { EXT_ID, ...rest } = all;
  const attributes = EXT_ID ? rest : all;
  return {
    // Brevo's types have no null, though it is how a value is cleared.
    ...(Object.keys(attributes).length > 0 && { attributes: attributes as Record<string, string> }),
    ...(EXT_ID ? { ext_id: String(EXT_ID) } : {}),
    ...(listIds.length > 0 && { listIds }),
    ...blocks,
  };
}
