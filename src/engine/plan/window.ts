// Reads the part of the source that a plan covers.
import type { Selection, SourcePage } from "../../connectors/contract/source.ts";
import { OperationError, suggest } from "../../errors.ts";
import type { Cursor } from "../../state/cursors.ts";
import type { PlanWindow, Revision } from "../../state/schema/syncs.ts";
import type { Candidate } from "../diff/candidates.ts";
import type { DiffContext } from "../diff/context.ts";
import { KeyCheck, lastOfEachKey, Winners } from "../diff/key-check.ts";
import { mapRecords } from "../diff/record.ts";
import { readPages } from "../source/reader.ts";

/** A window's bounds beside its count: what one call can wait for, and what fits in memory and in the plan's row. */
const BOUNDS = { ms: 15_000, requests: 500, bytes: 8 * 2 ** 20, keyCharacters: 400_000 };
const DEFAULT_LIMIT = 10_000;

/** Up to `count` rows of one scope from `from`, page by page, as a run would see them. */
export async function* readCandidates(
  context: DiffContext,
  scope: string,
  from: string,
  count: number,
  winners: Winners,
): AsyncGenerator<{ page: SourcePage; candidates: Candidate[] }> {
  const { pipeline, state } = context;
  const selection = pipeline.selections.get(scope) as Selection;
  const goesOn = state.pass && from !== pipeline.source.start(selection);
  const seen = goesOn ? context.ledger?.seen(state.pass?.ordinals ?? 0) : undefined;
  const keys = new KeyCheck(context, selection, seen, winners);
  for await (const page of readPages(pipeline, selection, from, count))
    yield { page, candidates: await keys.candidatesOf(mapRecords(context, page.records)) };
}

export interface Window {
  windows: PlanWindow[];
  /** A record that two scopes select is here once. */
  candidates: Candidate[];
  /** The source goes on past the window. */
  more: boolean;
  /** It holds every scope from its starting point to its end. */
  wholeSource: boolean;
}

/** Reads scope after scope, each from its cursor or else from its starting point, until a bound is met. */
export async function readWindow(
  context: DiffContext,
  { starts }: Pick<Revision, "starts">,
  cursors: Cursor[],
  request: { scope?: string; limit?: number },
  now: () => number,
): Promise<Window> {
  const { selections, from: source } = context.pipeline;
  const scopes = [...selections.keys()].filter((scope) => (request.scope ?? scope) === scope);
  if (scopes.length === 0) {
    const next = suggest(request.scope ?? "", [...selections.keys()]);
    throw new OperationError("invalid_input", `scope: the sync has no scope "${request.scope}".`, next);
  }
  const deadline = now() + BOUNDS.ms;
  const read: Candidate[][] = [];
  const windows: PlanWindow[] = [];
  const winners = new Winners();
  let [left, bytes, keyCharacters, done] = [request.limit ?? DEFAULT_LIMIT, 0, 0, true];
  for (const scope of scopes) {
    const cursor = cursors.find((each) => each.scope === scope);
    const from = cursor?.value ?? (starts[scope] as string);
    const window = { scope, version: cursor?.version ?? null, from, to: from, records: 0 };
    windows.push(window);
    done = false;
    for await (const { page, candidates } of readCandidates(context, scope, from, Math.max(0, left), winners)) {
      read.push(candidates);
      for (const { record, unchanged } of candidates) {
        bytes += record.size;
        if (!unchanged) keyCharacters += record.key.length;
      }
      Object.assign(window, { to: page.cursor, records: window.records + page.records.length });
      done = page.done;
      const full = bytes >= BOUNDS.bytes || keyCharacters >= BOUNDS.keyCharacters;
      if (full || (page.costlyAfter && window.records > 0) || now() >= deadline || source.requests() >= BOUNDS.requests)
        break;
    }
    left -= window.records;
    if (!done) break;
  }
  const fromStart = windows.filter(({ scope, from }) => from === starts[scope]);
  const wholeSource = done && fromStart.length === selections.size;
  return { windows, candidates: lastOfEachKey(read.flat()), more: !done, wholeSource };
}
