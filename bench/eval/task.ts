import assert from "node:assert/strict";
import { type Agent, type Cost, connectAgent } from "./agent.ts";
import type { World } from "./world.ts";

export const ways = ["plain", "reads", "query", "code"] as const;
export type Way = (typeof ways)[number];

/** `approve` stands for the person whom the agent gives an address. They leave the apply to the agent. */
export type Solver = (agent: Agent, approve: (approvalUrl: string) => Promise<void>) => Promise<unknown>;

export interface Task {
  name: string;
  kind: "look-up" | "count" | "join" | "write" | "sync";
  /** What the person asks. A solver may use what this says, and must find out the rest. */
  request: string;
  /** What happened before the request. */
  prepare?(world: World): Promise<void>;
  /** Worked out from the generated data before a solver starts, with neither server nor SQL. */
  expected(world: World): unknown;
  /** For a task that changes something: the final state, which is checked in place of an answer. */
  outcome?(world: World): unknown;
  /** `reads` is Countersign without `data.query` and `code.run`. */
  solvers: Record<"reads", Solver> & Partial<Record<Way, Solver>>;
}

/** Solves a task in one way, with an agent that knows nothing yet. Throws unless the result is right. */
export async function attempt(world: World, task: Task, way: Way, trace?: (line: string) => void): Promise<Cost> {
  const { local, plainUrl } = world;
  await task.prepare?.(world);
  const expected = structuredClone(task.expected(world));
  if (task.outcome) assert.notDeepEqual(await task.outcome(world), expected, `"${task.name}" leaves nothing to do`);
  const token = way === "code" ? local.adminToken : local.agentToken;
  const { agent, cost, close } = await (way === "plain"
    ? connectAgent(plainUrl, "none", trace)
    : connectAgent(local.url, token, trace));
  try {
    const answer = await task.solvers[way]?.(agent, world.approve);
    assert.deepEqual(task.outcome ? await task.outcome(world) : answer, expected);
    return cost;
  } catch (cause) {
    throw new Error(`"${task.name}" was not solved by ${way}`, { cause });
  } finally {
    await close();
    if (task.outcome) await world.reset();
  }
}
