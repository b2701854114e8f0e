import type { CallToolResult } from "@modelcontextprotocol/server";
import { firstBeyond, MAX_RESULT_CHARACTERS, sizeOf } from "../records/bounded.ts";

/** Room for the note on what was cut. */
const NOTE_CHARACTERS = 1_000;
const MAX_CUTS_NAMED = 5;

type Result = Record<string, unknown>;

/** Some clients show the model only the text and others only the structure, so each holds everything. */
export function toolResult(result: Result, isError = false): CallToolResult {
  const whole = JSON.stringify(result);
  const structuredContent = whole.length <= MAX_RESULT_CHARACTERS ? result : cutToFit(JSON.parse(whole));
  const text = structuredContent === result ? whole : JSON.stringify(structuredContent);
  return { content: [{ type: "text", text }], structuredContent, ...(isError && { isError }) };
}

/**
 * Operations that page stay within the size limit themselves, and this cuts all others. It drops `nextPage`, because
 * following that would skip what was cut.
 */
function cutToFit({ nextPage: _, ...result }: Result): Result {
  const cuts: string[] = [];
  const fitted = shorten(result, MAX_RESULT_CHARACTERS - NOTE_CHARACTERS, "", cuts) as Result;
  const next = "The result was too long. Ask for less: a lower limit, fewer fields or a narrower filter.";
  return { ...fitted, truncated: { leftOut: cuts.slice(0, MAX_CUTS_NAMED), next } };
}

function shorten(value: unknown, room: number, path: string, cuts: string[]): unknown {
  if (sizeOf(value) <= room) return value;
  const note = (count: number, unit: string) => cuts.push(`${count} ${unit} of ${path.slice(1, 100) || "the result"}`);
  if (typeof value === "string") {
    let shown = value.slice(0, Math.max(0, room - 3));
    while (shown && sizeOf(shown) + 1 > room) shown = shown.slice(0, shown.length * 0.9);
    note(value.length - shown.length, "characters");
    return `${shown.toWellFormed()}…`;
  }
  if (Array.isArray(value)) {
    const firstOver = firstBeyond(value, room);
    const shown = firstOver > 0 ? value.slice(0, firstOver) : [shorten(value[0], room - 2, `${path}.0`, cuts)];
    if (shown.length < value.length) note(value.length - shown.length, "items");
    return shown;
  }
  if (typeof value !== "object" || value === null) return value;

  // Small members, such as ids and addresses, are placed first and stay whole. Large ones share what is left.
  const members = Object.entries(value).sort(([, a], [, b]) => sizeOf(a) - sizeOf(b));
  const shown = new Map<string, unknown>();
  let left = room - 2;
  for (const [index, [name, member]] of members.entries()) {
    const share = Math.min(left, Math.max(left / (members.length - index), 300)) - sizeOf(name) - 2;
    if (share < 40) break;
    shown.set(name, shorten(member, Math.floor(share), `${path}.${name}`, cuts));
    left -= sizeOf(name) + 2 + sizeOf(shown.get(name));
  }
  if (shown.size < members.length) note(members.length - shown.size, "members");
  return Object.fromEntries(Object.keys(value).flatMap((name) => (shown.has(name) ? [[name, shown.get(name)]] : [])));
}
