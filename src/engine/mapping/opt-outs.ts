import type { DataRecord } from "../../records/values.ts";
import { type Read, Rejection } from "./rejection.ts";

type MapRecord = (record: DataRecord) => DataRecord | Rejection;

/** False or null would lift an opt-out, so they count as missing. */
export function onlyTrue(read: Read): Read {
  return (record) => {
    const value = read(record);
    return value === true || value instanceof Rejection ? value : undefined;
  };
}

/** A bad phone number must not keep an opt-out from arriving, so a rejection carries what is needed to send it alone. */
export function keepingOptOuts(map: MapRecord, readMatch: MapRecord, readOptOuts: MapRecord[]): MapRecord {
  return (record) => {
    const mapped = map(record);
    if (!(mapped instanceof Rejection)) return mapped;
    const match = readMatch(record);
    if (match instanceof Rejection || !Object.values(match).some((value) => value !== null && value !== ""))
      return mapped;
    const optOuts = readOptOuts.map((read) => read(record)).filter((each) => !(each instanceof Rejection));
    const blocks: DataRecord = Object.assign({}, ...optOuts);
    return Object.keys(blocks).length > 0 ? new Rejection(mapped.reason, { ...match, ...blocks }) : mapped;
  };
}
