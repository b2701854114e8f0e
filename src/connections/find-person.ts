// Searches many connections for one person.
import { z } from "zod";
import { withReservation } from "../memory/reservation.ts";
import type { Person } from "../records/person.ts";
import type { Services } from "../services.ts";
import type { Connection } from "../state/connections.ts";
import { type OpenConnection, withConnection } from "./open.ts";
import { collect, type Findings, reasonOf, searchEverywhere } from "./person-search.ts";

/** A Worker has six connections open at most. */
const AT_ONCE = 4;

export const notSearchedView = z.object({ connection: z.string(), stream: z.string().optional(), reason: z.string() });

export const findPerson = (provider: OpenConnection, person: Person) =>
  collect(provider, person.value, (search) => searchEverywhere(provider, person, search));

/** Gives a result for each connection, in order. One that fails is reported as not searched. */
export function searchEach<Result extends Findings>(
  services: Services,
  connections: Connection[],
  search: (provider: OpenConnection) => Promise<Result>,
): Promise<(Findings & Partial<Result> & { connection: Connection })[]> {
  return withReservation(services, "call", async (charged) => {
    const results: (Findings & Partial<Result> & { connection: Connection })[] = [];
    const waiting = connections.entries();
    const failed = (error: unknown) =>
      ({ found: new Map(), notSearched: [{ reason: reasonOf(error) }] }) as Findings & Partial<Result>;
    async function work() {
      for (const [index, connection] of waiting)
        results[index] = {
          ...(await withConnection(charged, connection, search, { retries: 1 }).catch(failed)),
          connection,
        };
    }
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    return results;
  });
}

export function notSearchedIn(results: (Findings & { connection: Connection })[]): z.infer<typeof notSearchedView>[] {
  return results.flatMap(({ connection, notSearched }) =>
    notSearched.map((each) => ({ connection: connection.name, ...each })),
  );
}
