import { OperationError } from "../../errors.ts";
import type { DataRecord } from "../../records/values.ts";
import { DAY_MS } from "../../time.ts";
import type { Host } from "../contract/connector.ts";
import type { Selection, SourcePage } from "../contract/source.ts";

/**
 * The cursor of a provider that is asked "what changed since then?". At rest it is the watermark: the instant at which
 * a completed pass began. Inside a pass it is `watermark|began|position`. No record's own timestamp ever becomes the
 * watermark, so ties, a wrong sort order and edits during a pass cannot make it skip anything.
 */
export const WINDOW_START = "beginning";

/** A quiet source still moves its watermark this often, so that it never asks about a distant past. */
const LONGEST_REST_MS = DAY_MS;

export interface WindowRules {
  /** How long after a change the provider may first show it. */
  overlapMs: number;
  /** How far back the provider knows of changes. An older watermark starts a pass over everything. */
  memoryMs?: number;
}

/** Times are epoch milliseconds. */
export interface Window {
  /** The pass gives every record, not only those that changed. */
  full: boolean;
  /** Records last changed before this are not wanted. */
  from: number | undefined;
  began: number;
  /** The `next` of the page before. */
  position: string | undefined;
}

export interface WindowPage {
  records: DataRecord[];
  /** Absent on the last page. */
  next?: string;
  /** When each change on this page happened. */
  changedAt: number[];
  positionAfter?(index: number): string;
}

export async function scanWindow(
  host: Host,
  { overlapMs, memoryMs = Infinity }: WindowRules,
  { selection, cursor }: { selection: Selection; cursor: string },
  read: (window: Window) => Promise<WindowPage>,
): Promise<SourcePage> {
  const now = host.now();
  const forgotten = now - Date.parse(cursor.split("|")[0] ?? "") > memoryMs;
  const [mark = "", began = new Date(now).toISOString(), ...rest] = (forgotten ? WINDOW_START : cursor).split("|");
  const full = mark === WINDOW_START;
  const watermark = full ? -Infinity : Date.parse(mark);
  if (Number.isNaN(watermark)) {
    throw new OperationError("conflict", "The cursor is not one of this connector's.", "Reset it with syncs.control.");
  }
  const from = Math.max(watermark - overlapMs, selection.since ? Date.parse(selection.since) : -Infinity);
  const position = rest.join("|") || undefined;
  const { records, next, changedAt, positionAfter } = await read({
    full,
    from: from === -Infinity ? undefined : from,
    began: Date.parse(began),
    position,
  });

  const inside = (place: string) => `${mark}|${began}|${place}`;
  const cursorAfter = positionAfter && ((index: number) => inside(positionAfter(index)));
  if (next !== undefined) return { records, cursor: inside(next), done: false, cursorAfter };
  // Repeats from the overlap move the watermark only once doing so gets rid of them.
  const restsFor = changedAt.length > 0 ? overlapMs : LONGEST_REST_MS;
  const stays = !position && now - watermark < restsFor && changedAt.every((time) => time <= watermark);
  return { records, cursor: stays ? mark : began, done: true, cursorAfter };
}

/** For a source that can be looked up only by `id`, and that knows by itself how to find changes. */
export function requireOwnKeys({ key, cursorField }: Selection, ownCursorField: string | undefined): void {
  if (key !== "id") {
    const next = 'Leave source.key out. To match on another field, map it and name it in "matchOn".';
    throw new OperationError("invalid_input", 'source.key: this stream\'s key is "id".', next);
  }
  if (cursorField !== undefined && cursorField !== ownCursorField) {
    const message = `source.cursorField: a cursor on "${cursorField}" would miss edits.`;
    throw new OperationError(
      "invalid_input",
      message,
      "Leave source.cursorField out: the stream finds changes itself.",
    );
  }
}
