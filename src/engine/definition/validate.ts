import { isDeepStrictEqual } from "node:util";
import { hiddenAsOf } from "../../connections/hidden-columns.ts";
import { NO_MATCH } from "../../connectors/contract/destination.ts";
import { OperationError, suggest } from "../../errors.ts";
import { isoInstant } from "../../records/dates.ts";
import type { Services } from "../../services.ts";
import type { Connection } from "../../state/connections.ts";
import { type Definition, unapprovedOf } from "../../state/definition.ts";
import type { Overlap, Revision } from "../../state/schema/syncs.ts";
import { newestRevision, type Sync } from "../../state/syncs.ts";
import { ignoredConsent } from "./consent.ts";
import { keepsSetup, type Setup } from "./destination.ts";
import { checkFieldRules } from "./field-rules.ts";
import { findOverlaps } from "./overlaps.ts";
import { type Pipeline, withPipeline } from "./pipeline.ts";
import { checkSchedule, checkTimezone } from "./schedule.ts";

const MAX_SCOPES = 50;
const MAX_CHARACTERS = 200_000;

export interface Validated {
  revision: Revision;
  setup: Setup;
  warnings: string[];
  overlaps: Overlap[];
  /** Whether the time zone shapes what is delivered, and not only when. */
  zoneMatters: boolean;
}

function invalid(path: string, cause: string, next: string): OperationError {
  return new OperationError("invalid_input", `${path}: ${cause}`, next);
}

/** Checks a definition against both systems, and resolves what it leaves open. Stores nothing. */
export async function validate(
  services: Services,
  connections: Connection[],
  definition: Definition,
  sync: Sync | undefined,
): Promise<Validated> {
  checkSize(definition);
  checkTimezone(definition);
  checkOnce(definition);
  const since = sinceOf(definition, sync, services.now());
  const check = (asOf?: number) =>
    withPipeline(
      services,
      connections,
      { definition, since, hiddenAsOf: asOf },
      sync?.createdAt ?? services.now(),
      async (pipeline) => {
        const { source, destination, target, selections, setup } = pipeline;
        checkSchedule(definition, services.now(), source.minIntervalMinutes);
        checkSource(pipeline);
        checkDestination(pipeline);
        checkFieldRules(pipeline);
        const consent = ignoredConsent(pipeline).map(({ summary, detail }) => `${summary} ${detail}`);
        const warnings = new Set([...consent, ...setup.warnings, ...pipeline.model.warnings()]);
        for (const selection of selections.values())
          for (const each of (await source.check?.(selection)) ?? []) warnings.add(each);
        for (const each of (await destination.check?.(target)) ?? []) warnings.add(each);
        const starts = Object.fromEntries(
          [...selections].map(([scope, selection]) => [scope, source.start(selection)]),
        );
        const revision = { id: services.newId("rev"), ...pipeline.revision, definition, starts };
        const zoneMatters = pipeline.mapper.usesTimezone || since !== undefined || pipeline.model.asOf !== undefined;
        const overlaps = await findOverlaps(services, connections, pipeline);
        return { revision, setup, warnings: [...warnings], overlaps, zoneMatters };
      },
    );
  const live = sync?.live;
  if (!live || !repeats(definition, live)) return check();
  // Saving the live definition again, as to change its schedule, must work although it uses a hidden column.
  const asLive = await check(hiddenAsOf(live, live));
  return keepsSetup(live, asLive.setup) ? asLive : check();
}

function repeats(definition: Definition, live: Revision): boolean {
  const approved = (given: Definition) => ({ ...given, ...unapprovedOf(definition) });
  return isDeepStrictEqual(approved(definition), approved(live.definition));
}

function checkSize(definition: Definition): void {
  const scopes = definition.scopes && Object.keys(definition.scopes).length;
  if (scopes === 0) throw invalid("scopes", "it names none.", "Leave it out, or name at least one.");
  if ((scopes ?? 0) > MAX_SCOPES || JSON.stringify(definition).length > MAX_CHARACTERS) {
    const message = `A sync has at most ${MAX_SCOPES} scopes and ${MAX_CHARACTERS} characters.`;
    throw new OperationError("limit_exceeded", message, "Split it into several syncs.");
  }
}

function checkOnce({ once, schedule, mode }: Definition): void {
  if (once && schedule) throw invalid("schedule", "a sync that runs once has none.", "Remove schedule, or once.");
  if (once && mode === "mirror")
    throw invalid("mode", "mirror deletes only in later runs, and this sync runs once.", "Use upsert.");
}

/** "now" is the moment when it was first saved so, or a later edit would skip what changed in between. */
function sinceOf({ startFrom, source }: Definition, sync: Sync | undefined, now: number): string | undefined {
  if (startFrom === undefined || startFrom === "beginning") return undefined;
  if (startFrom === "now") {
    const earlier =
      sync &&
      [newestRevision(sync), sync.live].find((revision) => {
        const before = revision?.definition;
        return (
          before?.startFrom === "now" &&
          before.source.connection === source.connection &&
          before.source.stream === source.stream
        );
      });
    return earlier?.since ?? new Date(now).toISOString();
  }
  if (isoInstant.safeParse(startFrom).success) return new Date(startFrom).toISOString();
  throw invalid(
    "startFrom",
    `"${startFrom}" is not a starting point.`,
    'Write "beginning", "now", or a time with its zone, such as 2026-03-01T00:00:00Z.',
  );
}

function checkSource({ revision, model, selections }: Pipeline): void {
  const { definition, key, cursorField, since } = revision;
  model.checkOwn(key, definition.source.cursorField && cursorField);
  if (since && [...selections.values()].some((selection) => !model.planned.stream.source?.incremental(selection))) {
    throw invalid(
      "startFrom",
      "this source cannot tell when a record last changed.",
      'Set source.cursorField, or use "beginning".',
    );
  }
}

function checkDestination({ revision, destination, settings }: Pipeline): void {
  const { matchOn, matchFields = [matchOn], definition } = revision;
  if (destination.keyless) {
    if (!settings.appends) throw invalid("mode", "this destination only adds events.", 'Use "append".');
    if (matchOn === NO_MATCH) return;
    throw invalid("destination.matchOn", "no field identifies a record there.", "Leave it out.");
  }
  if (destination.matchOn && !destination.matchOn.includes(matchOn)) {
    throw invalid(
      "destination.matchOn",
      `"${matchOn}" cannot identify a record there.`,
      suggest(matchOn, destination.matchOn),
    );
  }
  const mapped = Object.keys(definition.mapping);
  const unmapped = matchFields.find((name) => !mapped.some((target) => `${name}.`.startsWith(`${target}.`)));
  if (unmapped !== undefined) {
    const isDefault = definition.destination.matchOn === undefined && !destination.matchOn;
    throw invalid(
      "destination.matchOn",
      `the mapping gives no "${unmapped}".`,
      `Map a source field to it${isDefault ? ", or name another unique field in matchOn" : ""}. ${suggest(unmapped, mapped)}`,
    );
  }
  if (settings.mode === "mirror" && !destination.remove && !destination.lists?.only) {
    throw invalid("mode", "mirror deletes, and this destination cannot.", "Use upsert.");
  }
  if (settings.mode === "update_only" && !destination.lookup) {
    throw invalid(
      "mode",
      "update_only must ask the destination what it has, and this one cannot be asked.",
      "Use upsert.",
    );
  }
}
