// A source that can hash its rows lets a run pass over the unchanged ones without reading, decoding or mapping them.
import manifest from "../../../package.json" with { type: "json" };
import type { FingerprintPage, Selection } from "../../connectors/contract/source.ts";
import { digestOf } from "../../records/digest.ts";
import { conditionsIn } from "../../records/where.ts";
import type { Pipeline } from "../definition/pipeline.ts";

const PAGE_KEYS = 10_000;

/**
 * `selection`, asking for fingerprints where they are of use. Their seed covers all else that decides whether a row is
 * selected and what it is mapped to, so an equal fingerprint means an equal digest.
 */
export function withFingerprints(pipeline: Pipeline, selection: Selection, secret: number): Selection {
  const { source, selections, revision, mapper, target, sourceFields, destinationFields } = pipeline;
  const { key, cursorField, where } = selection;
  // A filter that moves with the clock would give every run another seed.
  const movesWithClock =
    pipeline.model.asOf !== undefined &&
    JSON.stringify(where) !== JSON.stringify(revision.definition.source.where ?? []);
  if (!source.scanFingerprints || selections.size > 1 || movesWithClock) return selection;
  const read = sourceFields?.filter(({ name }) => selection.fields.includes(name));
  const written = destinationFields?.filter(({ name }) => target.fields.includes(name));
  const { mapping, timezone } = revision.definition;
  const inputs = [manifest.version, mapping, timezone, revision.matchOn, target.options, where, read, written];
  const used = [key, ...mapper.sourceFields, ...conditionsIn(where).map(({ field }) => field)];
  const fingerprint = {
    seed: digestOf(JSON.stringify(inputs), secret),
    withoutCursor: !used.includes(cursorField ?? key),
  };
  return { ...selection, fingerprint };
}

/** The next one is requested while this one is used. It ends early if the source has no fingerprints for the selection. */
export async function* readFingerprints(
  { source }: Pipeline,
  selection: Selection,
  cursor: string,
): AsyncGenerator<FingerprintPage> {
  const request = (from: string) => {
    const page = source.scanFingerprints?.(selection, from, PAGE_KEYS);
    // The reader may be closed before this page is wanted.
    page?.catch(() => {});
    return page;
  };
  for (let page = await request(cursor); page; ) {
    const next: ReturnType<typeof request> = page.done ? undefined : request(page.cursor);
    if (next) await source.sent?.();
    yield page;
    page = await next;
  }
}
