import { withConnections } from "../connections/open.ts";
import { withReservation } from "../memory/reservation.ts";
import { boundRecords, type Cut, MAX_RESULT_CHARACTERS } from "../records/bounded.ts";
import { relatedStreams } from "../records/model.ts";
import type { DataRecord } from "../records/values.ts";
import type { Caller } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { requireConnection } from "../state/connections.ts";
import { Bounds, SECONDS } from "./bounds.ts";
import { QueryClock } from "./clock.ts";
import { type Column, Columns, JOINED } from "./columns.ts";
import { commonType } from "./compare.ts";
import { selectOf } from "./placement.ts";
import type { PlannedRelation, PlannedStream } from "./planned.ts";
import { type PlanContext, planModel } from "./planner.ts";
import { requireWholeRelations } from "./probe.ts";
import type { Question } from "./question.ts";
import { StreamReader } from "./reader.ts";
import { type Answer, type Shape, shapeOf } from "./shapes.ts";

/** Room for all of an answer but its rows and warnings. */
const FRAME_CHARACTERS = 300;

export interface QueryResult {
  rows: DataRecord[];
  scanned: number;
  more?: true;
  cut?: Cut;
  warnings?: string[];
  next?: string;
}

/** Answers a question from live records, and keeps nothing. */
export function runQuery(services: Services, caller: Caller, question: Question): Promise<QueryResult> {
  const seconds = question.waitSeconds ?? SECONDS.usual;
  return withReservation(services, "call", (charged) => ask(charged, caller, question, new Bounds(charged, seconds)), {
    patienceMs: seconds * 1000,
  });
}

async function ask(services: Services, caller: Caller, question: Question, bounds: Bounds): Promise<QueryResult> {
  const { from, join, timezone } = question;
  const names = new Set([from, ...relatedStreams(from), ...(join ? [join] : [])].map((each) => each.connection));
  const stored = await Promise.all([...names].map((name) => requireConnection(services, caller, name)));
  const clock = new QueryClock(services.now(), timezone);
  return withConnections(services, stored, (connection) =>
    bounds.inTime(answer({ connection, clock }, question, bounds)),
  );
}

/** The same, on connections that are open. */
export async function answer(context: PlanContext, question: Question, bounds: Bounds): Promise<QueryResult> {
  const from = await planModel(context, question.from, "from");
  const join = question.join && (await planJoin(context, from, question.join));
  const columns = new Columns(from, join?.value.kind === "each" ? join.from : undefined);
  const shape = shapeOf(question, columns, bounds);
  await requireWholeRelations(from, join);
  const reader = new StreamReader(from, bounds);
  // A column learns whether any record has a value in it by being read, and nothing else reads the join's key as one.
  const leftKey = question.join && columns.find(`from.${question.join.left}`, "join.left");
  const { rows, more } =
    (await answerInPlace(from, shape, bounds)) ?? (await answerInWorker(reader, join, bounds, shape, leftKey));

  const warnings = columns.warnings([...reader.withoutValue, ...bounds.withoutKey]).slice(0, 5);
  const { records, cut } = boundRecords(
    rows,
    MAX_RESULT_CHARACTERS - FRAME_CHARACTERS - JSON.stringify(warnings).length,
  );
  const short = records.length < rows.length;
  const next = short ? "Cut to fit. Name fewer fields, or aggregate." : "Raise limit, narrow where, or aggregate.";
  return {
    rows: records,
    scanned: bounds.scanned,
    ...((more || short) && { more: true, next }),
    ...(cut && { cut }),
    ...(warnings.length > 0 && { warnings }),
  };
}

/** `join` is one more relation. An anti join counts the matches, and keeps the records that have none. */
async function planJoin(context: PlanContext, parent: PlannedStream, join: NonNullable<Question["join"]>) {
  const from = await planModel(context, join, "join");
  const type = commonType(parent.use(join.left, "join.left"), from.use(join.right, "join.right"));
  const isAnti = join.type === "anti";
  const relation: PlannedRelation = {
    name: JOINED,
    from,
    on: [{ related: join.right, parent: join.left, type }],
    value: isAnti
      ? { kind: "totals", aggregate: [{ fn: "count", as: "count" }] }
      : { kind: "each", keepsUnmatched: join.type === "left" },
    totals: new Map(isAnti ? [["count", "number"]] : []),
    holds: new Set(),
  };
  parent.relations.set(JOINED, relation);
  parent.used.add(JOINED);
  if (isAnti) parent.where.push({ field: `${JOINED}.count`, op: "eq", value: 0 });
  return relation;
}

/** Undefined unless one system has all the streams, and can give exactly this answer. */
async function answerInPlace(planned: PlannedStream, shape: Shape, bounds: Bounds): Promise<Answer | undefined> {
  const from = selectOf(planned);
  const { queries } = planned.connection.client;
  if (!from || !queries) return undefined;
  const reading = bounds.begin(planned.label, false);
  await reading.beforePage(planned.connection.connector.pageBytes ?? 0);
  const found = await queries.answer({ ...shape.query, from, timeoutMs: bounds.timeLeft() }).finally(reading.end);
  reading.afterPage(found?.rows.length ?? 0);
  return found && { rows: found.rows.map(shape.showAnswered), more: found.more };
}

async function answerInWorker(
  reader: StreamReader,
  join: PlannedRelation | undefined,
  bounds: Bounds,
  shape: Shape,
  leftKey: Column | undefined,
): Promise<Answer> {
  for await (const page of reader.pages()) {
    for (const record of page) {
      leftKey?.of(record);
      if (join?.value.kind !== "each") {
        shape.add(record);
        continue;
      }
      let isMatched = false;
      for (const match of record[JOINED] as Iterable<DataRecord>) {
        bounds.countRow();
        isMatched = true;
        shape.add(Object.assign(record, { [JOINED]: match }));
      }
      if (!isMatched && join.value.keepsUnmatched) shape.add(Object.assign(record, { [JOINED]: null }));
    }
    if (shape.isComplete()) break;
  }
  return shape.finish();
}
