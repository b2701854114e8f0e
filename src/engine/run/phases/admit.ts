// Address changes, cleared fields and sudden growth are queued while the source is read, and are counted here.
import { isGuardKind } from "../../../state/schema/syncs.ts";
import { baselineTime, LEAST_HELD, recent, tally } from "../../diff/guards.ts";
import { wasAnothers, wereReassigned, writersOf } from "../../diff/identity.ts";
import type { GuardedGroup } from "../../ledger/census.ts";
import { advance, type Guarded } from "../../ledger/row.ts";
import { decodeMarks, encodeMarks } from "../../ledger/storage.ts";
import { loadPlannedIds } from "../../plan/contents.ts";
import { clearedFields } from "../../plan/held.ts";
import { needsPerson } from "../guard.ts";
import type { Slice } from "../slice.ts";
import { type AppliedPlan, appliesHold, isApproved, type PhaseOf } from "../state.ts";

const ROWS_AT_ONCE = 5000;
const WHOLE_RECORDS = ["renames", "growth"] as const;

const sum = (groups: GuardedGroup[]) => groups.reduce((total, { count }) => total + count, 0);

/** Admits each kind of queued change, or withholds all of that kind. */
export async function admit(slice: Slice, phase: PhaseOf<"admitting">): Promise<boolean> {
  const { ledger, run } = slice;
  if (run.plan?.kind === "audit") return admitRepairs(slice, run.plan);
  if (appliesHold(run)) return admitApproved(slice);
  if (!run.plan && phase.after === undefined) requeueFew(slice);
  const queued = () => ledger.census.guarded().filter(({ state }) => state === "queued");
  const renames = () => queued().filter(({ guarded }) => guarded.kind === "renames");
  if (queued().length === 0) return true;
  const mayHold = () =>
    WHOLE_RECORDS.some((kind) => mustHold(slice, kind)) || queued().some(({ guarded }) => guarded.clearing);
  const needsRecount =
    phase.after !== undefined || wereReassigned(sum(renames()) - 1, 1) || (!isApproved(run) && mayHold());
  if (needsRecount && !recountMoves(slice, phase)) return false;
  slice.commit(() => {
    if (wereReassigned(phase.known ?? 0, sum(renames())))
      for (const group of renames()) ledger.decide(group, "queue", { ...group.guarded, reassigned: true });
    if (isApproved(run)) {
      for (const group of queued()) ledger.decide(group, "admit", group.guarded);
      return;
    }
    for (const kind of WHOLE_RECORDS) {
      const groups = queued().filter(({ guarded }) => guarded.kind === kind);
      if (!mustHold(slice, kind)) tally(slice, kind, sum(groups));
      else {
        if (kind === "renames" && !holdsRenames(slice)) slice.state.renamesHeldAfter = slice.syncedAt ?? undefined;
        for (const group of groups) ledger.decide(group, "withhold", group.guarded);
        run.counts.deferred += sum(groups);
      }
    }
    admitWithoutHeldFields(slice, queued());
  });
  return true;
}

/** What is left of a hold once the source has been put right can be too little to be held. */
function requeueFew(slice: Slice): void {
  const { ledger, marks } = slice;
  for (const [kind, groups] of Map.groupBy(ledger.census.guarded(), ({ guarded }) => guarded.kind)) {
    const withheld = groups.filter(({ state }) => state === "withheld");
    if (!isGuardKind(kind) || kind === "deletes" || withheld.length === 0 || sum(withheld) > LEAST_HELD) continue;
    const staysHeld =
      kind === "clears"
        ? [...clearedFields(groups, marks)].some(([field, count]) => clearsTooMany(slice, field, count))
        : isTooMany(slice, kind, groups);
    if (staysHeld) continue;
    slice.commit(() => {
      for (const group of withheld) ledger.decide(group, "queue", group.guarded);
    });
  }
}

const holdsRenames = ({ ledger }: Slice) =>
  ledger.census.guarded().some(({ state, guarded }) => state === "withheld" && guarded.kind === "renames");

const clearsTooMany = (slice: Slice, field: string, count: number) =>
  needsPerson(slice, "clears", recent(slice, `clears:${field}`) + count);

function isTooMany(slice: Slice, kind: "renames" | "growth", groups: GuardedGroup[]): boolean {
  const earlier = kind === "growth" ? slice.ledger.census.growth(baselineTime(slice, kind)) : recent(slice, kind);
  return needsPerson(slice, kind, earlier + sum(groups));
}

/** Those that wait for a person count too, or a broken source could get through a few records at a time. */
function mustHold(slice: Slice, kind: "renames" | "growth"): boolean {
  const groups = slice.ledger.census.guarded().filter(({ guarded }) => guarded.kind === kind);
  return groups.some(({ state }) => state === "queued") && isTooMany(slice, kind, groups);
}

/**
 * A match value that the ledger knows under another key is neither a new record nor a changed address, and its nulls
 * clear what was delivered under that key.
 */
function recountMoves(slice: Slice, phase: PhaseOf<"admitting">): boolean {
  const { ledger, marks } = slice;
  for (let rows = ledger.page(["queued"], phase.after, ROWS_AT_ONCE); rows.length > 0; ) {
    const moving = rows.filter(({ match, destinationKeys }) => !destinationKeys.includes(match as string));
    const holders = ledger.holders(moving.map(({ match }) => match as string));
    const recounted = moving.flatMap((row) => {
      const { kind, clearing: blank } = row.guarded as Guarded;
      const [heirOf] = writersOf(row.match as string, holders, row.id);
      const isKnown = wasAnothers(row.match as string, holders, row.id);
      if (isKnown && kind === "renames") phase.known = (phase.known ?? 0) + 1;
      const clears = decodeMarks(blank ?? "0") & ((heirOf ?? row).marks ?? marks.mapped);
      const clearing = clears === 0n ? undefined : encodeMarks(clears);
      return isKnown || clearing !== blank
        ? { ...row, guarded: { ...row.guarded, kind: isKnown ? "clears" : kind, clearing } }
        : [];
    });
    phase.after = rows.at(-1)?.id;
    slice.madeProgress();
    slice.commit(() => ledger.put(recounted));
    if (slice.spent("soft")) return false;
    rows = ledger.page(["queued"], phase.after, ROWS_AT_ONCE);
  }
  return true;
}

/** Each field is counted by itself. A record is sent without the fields that are held, so that the rest of it goes on. */
function admitWithoutHeldFields(slice: Slice, queued: GuardedGroup[]): void {
  const { ledger, marks } = slice;
  const waiting = ledger.census
    .guarded()
    .filter(({ state, guarded }) => state === "withheld" && guarded.kind === "clears");
  const [now, before] = [clearedFields(queued, marks), clearedFields(waiting, marks)];
  const isHeld = (field: string) =>
    now.has(field) && clearsTooMany(slice, field, (now.get(field) ?? 0) + (before.get(field) ?? 0));
  const held = marks.ofFields(isHeld);
  for (const [field, count] of now) if (!marks.fieldsIn(held).includes(field)) tally(slice, `clears:${field}`, count);
  for (const group of queued) {
    const withheld = decodeMarks(group.guarded.clearing ?? "0") & held;
    const guarded: Guarded = withheld === 0n ? group.guarded : { ...group.guarded, withheld: encodeMarks(withheld) };
    ledger.decide(group, "admit", guarded);
  }
}

/** The apply of held changes admits those of its kind, and sends nothing that an earlier run had admitted. */
function admitApproved(slice: Slice): true {
  const { ledger, run } = slice;
  const approved = ledger.census
    .guarded()
    .filter(({ state, guarded }) => state === "withheld" && guarded.kind === run.plan?.kind);
  if (approved.length === 0) return true;
  slice.commit(() => {
    ledger.applyToAll("postpone");
    for (const group of approved) ledger.decide(group, "admit", group.guarded);
    if (run.plan?.kind === "growth") tally(slice, "growth", -recent(slice, "growth"));
  });
  return true;
}

/** The apply of an audit admits the records that it found to differ, unless a run has delivered them again since. */
async function admitRepairs(slice: Slice, { id, auditedBelow = 0 }: AppliedPlan): Promise<true> {
  const { ledger } = slice;
  // A slice that is repeated must not postpone what it has admitted.
  if (ledger.page(["admitted"], undefined, 1).some(({ sequence }) => sequence >= slice.run.firstSequence)) return true;
  const ids = await loadPlannedIds(slice.services, slice.state, id);
  const rows = [...ledger.find(ids?.retries ?? []).values()];
  const differing = rows.filter(({ state, sequence }) => state === "delivered" && sequence < auditedBelow);
  slice.commit(() => {
    ledger.applyToAll("postpone");
    ledger.put(
      differing.map((row) => advance(row, "repair", { guarded: { kind: "repairs" }, sequence: slice.newSequence() })),
    );
  });
  return true;
}
