// The records of a plan's page: what is known of each at once, and what both systems say when they are asked.
import type { Plan } from "../../state/plans.ts";
import { candidatesOf } from "../diff/candidates.ts";
import type { Op } from "../diff/change.ts";
import { shownPart } from "../diff/compare.ts";
import type { DiffContext } from "../diff/context.ts";
import { diff, type Subject } from "../diff/diff.ts";
import { gatherFacts, lookUpDestination } from "../diff/facts.ts";
import { mapRecords } from "../diff/record.ts";
import { type Row, sourceKeyOf } from "../ledger/row.ts";
import { lookUp } from "../source/reader.ts";
import type { ReviewedChange } from "../status/views.ts";
import { changeView } from "./change-view.ts";
import type { Planned } from "./digests.ts";

/** A record with what the plan says of it. */
export interface Item {
  subject: Subject;
  planned: Planned;
  drifted?: boolean;
}

export function opOfItem({ subject, planned }: Item): Op {
  if (planned === "rename") return "record" in subject && subject.record.reason ? "rejected" : "update";
  return planned === "supersede" ? "skipped" : planned;
}

/** What is known of a record without asking either system. A rejected record keeps the address that it is known by. */
export function outlineOf(item: Item): ReviewedChange {
  const { subject, drifted } = item;
  const op = opOfItem(item);
  if ("state" in subject) {
    const [match = subject.match ?? undefined, ...former] = subject.destinationKeys;
    return { op, drifted, key: sourceKeyOf(subject) ?? "", match, formerMatch: [...former, subject.match].join(" ") };
  }
  const { record, unkeyed, row } = subject;
  return {
    op,
    drifted,
    key: unkeyed ? (unkeyed.sharedKey ?? "") : record.key,
    match: record.match || record.address || undefined,
    formerMatch: row?.destinationKeys.join(" "),
    after: record.values,
    reason: unkeyed ? undefined : record.reason,
    invalid: op === "rejected" || op === "skipped" ? undefined : record.invalid,
  };
}

export function isHeldWrite(item: Item): item is Item & { subject: Row } {
  return "state" in item.subject && (item.planned === "insert" || item.planned === "update");
}

/** A held write is a row of the ledger, which has no values, so those on the page are fetched from the source. */
async function withValues(context: DiffContext, items: Item[]): Promise<Item[]> {
  const { pipeline } = context;
  const keys = items.filter(isHeldWrite).map(({ subject }) => subject.id);
  const records = (await Array.fromAsync(lookUp(pipeline, keys, [...pipeline.selections.values()]))).flat();
  const candidates = new Map(
    candidatesOf(context, mapRecords(context, records)).map((each) => [each.record.key, each]),
  );
  return items.map((item) => {
    if (!isHeldWrite(item)) return item;
    const candidate = candidates.get(item.subject.id);
    return candidate
      ? {
          ...item,
          subject: { ...candidate, row: item.subject, unchanged: false },
          drifted: !candidate.unchanged || undefined,
        }
      : { ...item, drifted: true };
  });
}

/** The plan says what happens to each record. The diff adds why, and the destination what it holds now. */
export async function readItems(context: DiffContext, plan: Plan, listed: Item[], maxRequests: number) {
  const { pipeline } = context;
  const items = await withValues(context, listed);
  const asked = items
    .filter(({ planned }) => planned !== "insert" || plan.facts.unverified > 0 || plan.kind === "audit")
    .map(({ subject }) => subject);
  const question = {
    candidates: asked.filter((each) => "record" in each),
    absent: asked.filter((each) => "state" in each),
  };
  const facts = await gatherFacts(context, question, { maxRequests });
  // One record is looked up in any case, so that a destination which is down shows as down.
  const first = items.flatMap(({ subject }) => ("record" in subject && subject.record.match) || []).slice(0, 1);
  if (facts.destination.size === 0) await lookUpDestination(pipeline, first, { maxRequests: 1 });
  // A row that the plan found absent still claims its records in the ledger.
  const leaving = new Set(question.absent.map(({ id }) => id));
  for (const [match, claims] of facts.holders) {
    facts.holders.set(
      match,
      claims.filter(({ id }) => !leaving.has(id)),
    );
  }
  const views = items.map((item): ReviewedChange => {
    const { subject, planned, drifted } = item;
    const outline = outlineOf(item);
    if ("state" in subject && (planned === "leave" || isHeldWrite(item))) {
      const existing = planned === "leave" && facts.destination.get(outline.match ?? "");
      const before = existing ? shownPart(existing.values, pipeline.target.fields) : undefined;
      return { op: outline.op, key: outline.key, match: outline.match, before, drifted };
    }
    const change = "record" in subject ? diff(subject, facts, context) : diff(subject, facts, context);
    const view = changeView(pipeline, change, facts.destination);
    const op = opOfItem(item);
    const unseen =
      planned === "supersede" ? "superseded" : op === "skipped" && "state" in subject ? "still_claimed" : undefined;
    const reason = view.op === op || drifted ? view.reason : unseen;
    return { ...view, op, match: view.match ?? outline.match, reason, invalid: outline.invalid, drifted };
  });
  /** Whether the requests ran out before the destination was asked about this record. */
  const isUnasked = ({ op, match }: ReviewedChange) =>
    pipeline.destination.lookup !== undefined &&
    op !== "insert" &&
    op !== "rejected" &&
    !facts.destination.has(match ?? "");
  return { views, isUnasked };
}
