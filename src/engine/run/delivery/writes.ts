// Sends records to the destination, and sends an opt-out by itself where its record's write would not carry it there.
import type { Outcome, WriteRecord } from "../../../connectors/contract/destination.ts";
import { isFault } from "../../../connectors/contract/provider-error.ts";
import { parseExactly } from "../../../records/json.ts";
import type { DataRecord } from "../../../records/values.ts";
import type { Pipeline } from "../../definition/pipeline.ts";
import type { Write } from "../../diff/change.ts";

export async function sendWrites(pipeline: Pipeline, writes: Write[]): Promise<Outcome[] | { jobId: string }> {
  const leftBehind = writes.filter(({ formerly }) => formerly !== undefined);
  if (leftBehind.length > 0) await sendOptOuts(pipeline, leftBehind, toFormerRecord);
  const reply = await pipeline.destination.write(pipeline.target, writes).catch(async (error: unknown) => {
    if (writes.length === 1 && isFault(error, "refused")) await sendOptOuts(pipeline, writes, ofRefusedRecord);
    throw error;
  });
  if (!Array.isArray(reply)) return reply;
  if (reply.length !== writes.length) throw new Error("A write must give one outcome for each record.");
  const refused = writes.filter((_, index) => reply[index]?.status === "rejected");
  await sendOptOuts(pipeline, refused, ofRefusedRecord);
  return reply;
}

/** A refusal of these changes nothing about the outcomes of `writes`. */
async function sendOptOuts(pipeline: Pipeline, writes: Write[], recordOf: typeof toFormerRecord): Promise<void> {
  const { destination, target } = pipeline;
  const records = writes.flatMap((write) => recordOf(pipeline, write) ?? []);
  if (records.length === 0) return;
  await destination.write(target, records).catch((error: unknown) => {
    if (!isFault(error, "refused")) throw error;
  });
}

/** Someone who opts out and changes their address at once must not stay mailable in the record that is left behind. */
function toFormerRecord({ mapper, target }: Pipeline, { formerly, orphans, json }: Write): WriteRecord | undefined {
  if (formerly === undefined || !orphans.includes(formerly) || target.matchFields) return undefined;
  const values = mapper.optOutsOf(parseExactly(json) as DataRecord, formerly);
  return values && { match: formerly, known: true, again: true, join: [], values, json: JSON.stringify(values) };
}

/** For a destination that does not mark its opt-outs. No new record is made for them. */
function ofRefusedRecord({ mapper, destination }: Pipeline, write: Write): WriteRecord | undefined {
  if (!destination.optOutsIn || write.candidate.record.reason || write.op === "insert" || write.renameFrom)
    return undefined;
  const values = mapper.optOutsOf(parseExactly(write.json) as DataRecord);
  const json = JSON.stringify(values);
  if (!values || json.length === write.json.length) return undefined;
  const { match, known, optOuts } = write;
  return { match, known, optOuts, values, json };
}
