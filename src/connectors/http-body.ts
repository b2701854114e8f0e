import type { Reply } from "./http-client.ts";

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

/** An integer too large for a double stays exact, as a string. The reviver is slow, so it runs only where needed. */
function parseJson(text: string): unknown {
  const exact = (_: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
      ? context?.source
      : value;
  try {
    return JSON.parse(text, /[:,[]\s*-?\d{16}/.test(text) ? exact : undefined);
  } catch {
    return undefined;
  }
}
