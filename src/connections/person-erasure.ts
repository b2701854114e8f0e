// One connection's part of an erasure: its plan, and the action that carries out what was approved of that.
import { z } from "zod";
import { type Action, defineAction } from "../connectors/contract/action.ts";
import { erasureEffect, type People, type Treatment } from "../connectors/contract/people.ts";
import { type Person, personOf, requirePerson } from "../records/person.ts";
import { plural } from "../wording.ts";
import { collect, type Findings, type Searched } from "./person-search.ts";

const BY_HAND: Treatment = {
  effect: "by_hand",
  note: "Countersign knows no way to erase a person here. Remove them in the system itself.",
};

/** The records of one stream that are treated alike. */
export const plannedStep = z.object({
  stream: z.string(),
  effect: erasureEffect,
  note: z.string(),
  records: z.number(),
  ids: z.array(z.string()),
  targets: z.array(z.string()),
  /** The other addresses of the records in `targets`. */
  addresses: z.array(z.string()),
});
export type PlannedStep = z.infer<typeof plannedStep>;

export async function planSteps(people: People | undefined, person: Person, { found }: Findings) {
  const steps: PlannedStep[] = [];
  for (const [stream, records] of found) {
    const treatments = (await people?.plan(person, stream, records)) ?? records.map(() => BY_HAND);
    for (const alike of Map.groupBy(treatments, ({ effect, note }) => effect + note).values()) {
      const { effect, note } = alike[0] as Treatment;
      const [ids, targets] = [alike.flatMap(({ id }) => id ?? []), alike.flatMap(({ target }) => target ?? [])];
      const addresses = alike
        .flatMap(({ address }) => personOf(address ?? "")?.value ?? [])
        .filter((address) => address !== person.value);
      steps.push({ stream, effect, note, records: alike.length, ids, targets, addresses });
    }
  }
  return steps;
}

/** It looks again first, and leaves a record that is no longer the person's or would now be treated differently. */
export function erasePersonAction(provider: Searched, people: People): Action {
  return defineAction({
    description: "Erases one person's records, as approved in a request for erasure.",
    input: z.strictObject({ match: z.string(), steps: z.array(plannedStep) }),
    risk: "high",
    repeat: "always",
    hazards: () => ["deletes"],
    summary: ({ steps }) => `Erase ${plural(steps.flatMap(({ targets }) => targets).length, "record")} of one person`,
    preview: async ({ steps }) => ({ notes: steps.map(({ stream, note }) => `${stream}: ${note}`) }),
    async run({ match, steps }, { idempotencyKey }) {
      const person = requirePerson(match);
      const streams = steps.map(({ stream }) => stream);
      const findings = await collect(provider, person.value, (search) => people.find(person, search), streams);
      const current = await planSteps(people, person, findings);
      for (const { stream, effect, note, targets: approved } of steps) {
        const same = current.find((each) => each.stream === stream && each.effect === effect && each.note === note);
        const { targets = [], others = [] } = Object.groupBy(approved, (target) =>
          same?.targets.includes(target) ? "targets" : "others",
        );
        await people.erase({ stream, effect, targets, others }, idempotencyKey);
      }
      return {};
    },
  });
}
