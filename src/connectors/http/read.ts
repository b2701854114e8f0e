import { createHmac } from "node:crypto";
import { OperationError } from "../../errors.ts";
import { isObject } from "../../records/json.ts";
import { valueAt } from "../../records/values.ts";
import type { ReadPage, ReadRequest } from "../contract/connector.ts";
import { fetchPage, filterQuery, type Listing, misread, partOf } from "./pages.ts";
import { fillPath, fitsPath } from "./paths.ts";

const SIGNATURE_LENGTH = 16;

export async function readPage(listing: Listing, { id, where, page }: ReadRequest): Promise<ReadPage> {
  const { item, idField } = listing.read;
  if (id !== undefined && item) return readItem(listing, item, id);
  const conditions = id === undefined ? where : [...where, { field: idField, op: "eq" as const, value: id }];
  const position = page?.slice(SIGNATURE_LENGTH);
  if (position !== undefined && page !== signed(listing, position)) {
    throw new OperationError("invalid_input", "page: this is not a page of this stream.", "Read again without page.");
  }
  const { records, next } = await fetchPage(listing, filterQuery(listing.read, conditions), position);
  return {
    records: id === undefined ? records : records.filter((record) => String(valueAt(record, idField)) === id),
    nextPage: next === undefined ? undefined : signed(listing, next),
  };
}

/** Page links are signed. Otherwise a caller could read any address of the API with the connection's credentials. */
function signed({ api, name }: Listing, position: string): string {
  const signature = createHmac("sha256", JSON.stringify(api.config)).update(`${name}\n${position}`);
  return signature.digest("base64url").slice(0, SIGNATURE_LENGTH) + position;
}

async function readItem(listing: Listing, item: { path: string; record?: string }, id: string): Promise<ReadPage> {
  if (!fitsPath(id)) throw new OperationError("invalid_input", "id: this cannot be a record's id.", "Check the id.");
  const record = partOf(await listing.api.send({ path: fillPath(item.path, { id }) }), item.record);
  if (!isObject(record)) throw misread(listing, "unexpected_reply", "the reply holds no record.", "item");
  return { records: [record] };
}
