import { findPerson, notSearchedIn, searchEach } from "../../connections/find-person.ts";
import { planSteps } from "../../connections/person-erasure.ts";
import type { Context } from "../../context.ts";
import type { Person } from "../../records/person.ts";
import { listConnections } from "../../state/connections.ts";

/** What every connection has of a person now, and what an erasure would do with it. It only reads. */
export async function survey({ services, caller }: Context, person: Person) {
  const results = await searchEach(services, await listConnections(services, caller), async (provider) => {
    const findings = await findPerson(provider, person);
    // The records are not needed past this point, and every connection's would add up.
    return { ...findings, found: new Map(), steps: await planSteps(provider.client.people, person, findings) };
  });
  const isEmpty = ({ steps, notSearched }: (typeof results)[number]) => steps?.length === 0 && notSearched.length === 0;
  return {
    parts: results.flatMap(({ connection, steps = [] }) => (steps.length > 0 ? { connection, steps } : [])),
    nothingAt: results.filter(isEmpty).map(({ connection }) => connection.name),
    notSearched: notSearchedIn(results),
  };
}
