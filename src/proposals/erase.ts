import { and, gt, isNotNull, sql } from "drizzle-orm";
import { withConnection } from "../connections/open.ts";
import { ERASE_PERSON } from "../connectors/contract/people.ts";
import { mentionsOf } from "../records/mentions.ts";
import { foldMatch } from "../records/values.ts";
import type { Services } from "../services.ts";
import type { IdField } from "../state/identifiers.ts";
import { inList } from "../state/in-list.ts";
import { proposals } from "../state/schema/proposals.ts";
import { erasure } from "./cleanup.ts";
import { openAnnotations } from "./content.ts";
import { advance, OPEN } from "./states.ts";

const PAGE_ROWS = 2_000;
const PAGE_BYTES = 6_000_000;

export interface ProposalErasure {
  /** How many proposals named the person. */
  erased: number;
  /** Those that had not been sent, and now never will be. */
  withdrawn: string[];
  /** The connections to which one of them was, or may have been, sent. */
  sentTo: string[];
}

/**
 * Erases the whole input of each proposal that names `match`, since an input with a person cut out is not the one
 * that was approved. With `fields`, the value identifies the person only there.
 */
export async function eraseFromProposals(
  services: Services,
  match: string,
  fields?: IdField[],
): Promise<ProposalErasure> {
  const names = await finder(services, match, fields);
  const result: ProposalErasure = { erased: 0, withdrawn: [], sentTo: [] };
  for await (const page of sealedPages(services)) {
    const ids: string[] = [];
    for (const row of page) {
      // An erasure that is still to be carried out needs to know whom to erase.
      if (row.action === ERASE_PERSON && OPEN.includes(row.status)) continue;
      // An input that cannot be decrypted cannot be searched, but nobody can read it either.
      const content = await services.sealer.open(row.sealedInput ?? "", row.id).then(JSON.parse, () => undefined);
      const annotations = Object.values(await openAnnotations(services, row));
      if (!names({ ...row, input: content?.input, annotations })) continue;
      ids.push(row.id);
      const sent = ["applying", "applied", "unknown"].includes(row.status);
      if (sent && !result.sentTo.includes(row.connection)) result.sentTo.push(row.connection);
    }
    if (ids.length === 0) continue;
    const found = inList(proposals.id, ids);
    const [withdrawn] = await services.db.batch([
      advance(services, "withdrawn", [found], { code: "erased" }),
      erasure(services, found),
    ]);
    result.erased += ids.length;
    result.withdrawn.push(...withdrawn.map(({ proposalId }) => proposalId));
  }
  return result;
}

/** What a proposal holds that could name a person. */
interface Searched {
  connectionId: string;
  action: string;
  input: unknown;
  annotations: unknown[];
}

/**
 * An id is looked for only on the connections of `fields`. Where an action says which stream it writes, the id must
 * stand in that stream's field. In any other proposal every mention counts.
 */
async function finder(services: Services, match: string, fields: IdField[] | undefined) {
  const mentions = mentionsOf(match);
  if (!fields) return ({ input, annotations }: Searched) => mentions([input, annotations]);
  const scopes = await Promise.all(
    fields.map((each) =>
      withConnection(services, each.connection, async ({ client }) => ({ ...each, actions: client.actions })),
    ),
  );
  return ({ connectionId, action: name, input, annotations }: Searched) =>
    scopes.some(({ connection, stream, field, actions }) => {
      if (connection.id !== connectionId) return false;
      const action = actions[name];
      const parsed = action?.input.safeParse(input);
      const written = parsed?.success ? action?.stream?.(parsed.data) : undefined;
      return written === undefined ? mentions([input, annotations]) : written === stream && holds(input, field, match);
    });
}

/** Whether a property called `field`, at any depth, has this value. */
function holds(value: unknown, field: string, match: string): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(
    ([name, part]) =>
      (name.toLowerCase() === field.toLowerCase() && foldMatch(String(part)) === match) || holds(part, field, match),
  );
}

/** Pages are bounded by bytes, since one input may be over a megabyte. */
async function* sealedPages({ db }: Services) {
  const { position, id, connection, connectionId, action, status, sealedInput, sealedAnnotations } = proposals;
  const sealed = isNotNull(sealedInput);
  for (let after = 0; ; ) {
    const sizes = await db
      .select({ position, bytes: sql<number>`length(${sealedInput})` })
      .from(proposals)
      .where(and(sealed, gt(position, after)))
      .orderBy(position)
      .limit(PAGE_ROWS);
    if (sizes.length === 0) return;
    while (sizes.length > 0) {
      const positions: number[] = [];
      for (let bytes = 0; bytes < PAGE_BYTES; ) {
        const row = sizes.shift();
        if (!row) break;
        positions.push(row.position);
        bytes += row.bytes;
        after = row.position;
      }
      const columns = { id, connection, connectionId, action, status, sealedInput, sealedAnnotations };
      yield await db.select(columns).from(proposals).where(inList(position, positions));
    }
  }
}
