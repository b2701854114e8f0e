// What the editor asks of the connections for one page.
import type { Outline } from "../../connections/outline.ts";
import { connectionsOutline } from "../../operations/connections/outline.ts";
import { invoke } from "../../operations/operation.ts";
import { syncsPreview } from "../../operations/syncs/preview.ts";
import type { Fault } from "../design/fault.tsx";
import { call, type PageContext } from "../page-context.ts";
import { attempt } from "../respond.tsx";
import { Outlines } from "./outlines.ts";
import type { PreviewState } from "./preview.tsx";
import { firstGap, problemOf } from "./problems.ts";
import { relationsOf, type Working } from "./working.ts";

export interface Loaded {
  outlines: Outlines;
  /** Why a connection could not say all that it offers. */
  faults: { connection: string; fault: Fault }[];
}

export async function loadOutlines(c: PageContext, { source, destination }: Working): Promise<Loaded> {
  const models = [source, ...relationsOf(source).map(([, related]) => related)];
  const names = new Set([...models, destination].flatMap(({ connection }) => connection || []));
  const [outlines, faults] = [new Map<string, Outline>(), [] as Loaded["faults"]];
  const load = async (connection: string) => {
    const read = [...new Set(models.flatMap((each) => (each.connection === connection ? each.stream : [])))];
    const write = (connection === destination.connection && destination.stream) || undefined;
    const { value, error } = await attempt(call(c, connectionsOutline, { connection, read, write }));
    if (value) outlines.set(connection, value);
    const fault = error ?? value?.faults[0];
    if (fault) faults.push({ connection, fault });
  };
  await Promise.all([...names].map(load));
  return { outlines: new Outlines(outlines), faults };
}

/** The name has no bearing on the records, so one that is missing or wrong does not hold the preview up. */
export async function loadPreview(c: PageContext, working: Working): Promise<PreviewState> {
  const gap = firstGap(working);
  if (gap) return { gap };
  const { value, error } = await attempt(invoke(syncsPreview, { ...working, name: "preview" }, c.var.context));
  return error ? { fault: problemOf(error) } : { result: value };
}
