// Which live syncs deliver the records that a proposal touches.
import type { OpenConnection } from "../connections/open.ts";
import type { TouchedRecord } from "../connectors/contract/action.ts";
import type { Context } from "../context.ts";
import { callSyncObject } from "../engine/object/client.ts";
import { listSyncs } from "../state/syncs.ts";
import { matchesOf } from "./overrides.ts";
import type { ProposalReview } from "./views.ts";

/** Each sync that is asked scans its ledger once. */
const MOST_SYNCS = 20;
const MOST_RECORDS = 5_000;

/** What cannot be checked makes the answer incomplete, and is no reason to keep a person from deciding. */
export async function deliveringSyncs(
  { services, caller }: Context,
  provider: OpenConnection,
  touches: () => Promise<TouchedRecord[]>,
): Promise<ProposalReview["deliveredBy"]> {
  const live = (await listSyncs(services, caller)).flatMap(({ id, name, live }) =>
    live?.definition.destination.connection === provider.name && !live.definition.once
      ? [{ id, name, ...live.definition.destination, matchOn: live.matchOn }]
      : [],
  );
  if (live.length === 0) return undefined;
  const found = await Promise.all([touches(), provider.streams()]).catch(() => undefined);
  if (!found) return { syncs: [], complete: false };
  const [touched, streams] = found;
  const matches = touched.slice(0, MOST_RECORDS).flatMap(matchesOf);
  const questions = live.flatMap((sync) => {
    const stream = streams[sync.stream]?.destination?.sharesRecordsWith ?? sync.stream;
    const own = matches.filter(
      ({ record, matchOn }) => record.stream === stream && (matchOn ?? sync.matchOn) === sync.matchOn,
    );
    return own.length > 0 ? [{ ...sync, asked: own.map(({ match }) => match) }] : [];
  });
  const answers = await Promise.allSettled(
    questions.slice(0, MOST_SYNCS).map(async ({ id, name, asked }) => ({
      sync: name,
      records: await callSyncObject(services, id, (object) => object.countDelivered(asked)),
    })),
  );
  const counted = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
  const deletedFrom = new Set(touched.flatMap(({ stream, after }) => (after === null ? stream : [])));
  const linking = live.filter(({ stream }) => deletedFrom.has(streams[stream]?.destination?.linksTo ?? ""));
  return {
    ...(linking.length > 0 && { linking: linking.map(({ name }) => name) }),
    syncs: counted.filter(({ records }) => records > 0),
    complete: counted.length === questions.length && touched.length <= MOST_RECORDS,
  };
}
