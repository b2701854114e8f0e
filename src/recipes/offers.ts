import { z } from "zod";
import type { Connection } from "../state/connections.ts";
import { recipes } from "./catalogue.ts";

export const offerView = z.object({
  name: z.string(),
  title: z.string(),
  notes: z.array(z.string()),
  /** The connections that could stand on each side. */
  sources: z.array(z.string()),
  destinations: z.array(z.string()),
  /** The connectors that have no connection yet. */
  missing: z.array(z.string()),
});

/** Every recipe, beside the connections that it could use. No provider is asked. */
export function offersFor(connections: Connection[]): z.infer<typeof offerView>[] {
  const of = (connector: string) => connections.flatMap((each) => (each.connector === connector ? each.name : []));
  return recipes.map(({ name, title, notes, from, to }) => ({
    name,
    title,
    notes,
    sources: of(from),
    destinations: of(to),
    missing: [from, to].filter((connector) => of(connector).length === 0),
  }));
}
