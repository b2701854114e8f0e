import { parseJson } from "../../records/json.ts";
import type { Reply } from "../contract/http.ts";

const MAX_REPLY_BYTES = 24 * 1024 * 1024;

/** Reads a whole response, or gives undefined as soon as it is too large to hold. */
export async function readReply(response: Response): Promise<Reply | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) return undefined;
    chunks.push(chunk);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  return { status: response.status, headers: response.headers, text, json: parseJson(text) };
}
