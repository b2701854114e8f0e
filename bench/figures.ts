import type { Timed } from "./rig.ts";

export interface Settings {
  rows: number;
  repeats: number;
  syncs: number;
  /** Wraps the Worker's side of the last round. */
  profile?<T>(name: string, work: () => Promise<T>): Promise<T>;
}

export interface Figure {
  name: string;
  value: number;
  /** The most that it may be. */
  target?: number;
  detail?: string;
  /** The Worker's median time. */
  seconds?: number;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export interface Round {
  floor(): Promise<Timed>;
  ours(): Promise<Timed>;
  /** Throws unless the Worker did the work that it was timed for. */
  verify(ours: Timed, floor: Timed): void;
  after?(): Promise<unknown>;
}

/** Runs both sides of each round back to back, each going first in turn, and takes the median of the rounds' ratios. */
export async function race(
  name: string,
  target: number,
  settings: Settings,
  prepare: (round: number) => Promise<Round>,
) {
  const rounds: { ours: number; floor: number; sent: number }[] = [];
  while (rounds.length < settings.repeats) {
    const round = await prepare(rounds.length);
    const early = rounds.length % 2 === 0 ? await round.floor() : undefined;
    const profile = rounds.length === settings.repeats - 1 ? settings.profile : undefined;
    const ours = await (profile?.(name, round.ours) ?? round.ours());
    const floor = early ?? (await round.floor());
    round.verify(ours, floor);
    await round.after?.();
    rounds.push({ ours: ours.seconds, floor: floor.seconds, sent: ours.rows });
  }
  const ratios = rounds.map(({ ours, floor }) => ours / floor);
  const [seconds, floor] = [median(rounds.map((each) => each.ours)), median(rounds.map((each) => each.floor))];
  const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
  const detail = `${seconds.toFixed(2)} s against ${floor.toFixed(2)} s; ${range}; sent ${rounds[0]?.sent}`;
  return { name, target, value: median(ratios), detail, seconds } satisfies Figure;
}
