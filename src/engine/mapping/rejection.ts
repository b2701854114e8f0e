import type { DataRecord } from "../../records/values.ts";

/** A record that the mapping refuses. `reason` is our own code and the target field, never a value. */
export class Rejection {
  readonly reason: string;

  /** The match value and the opt-outs of a record that is rejected for another field. These are still to be sent. */
  readonly optOut: DataRecord | undefined;

  constructor(reason: string, optOut?: DataRecord) {
    this.reason = reason;
    this.optOut = optOut;
  }
}

/** Takes a value that is neither null nor missing, and gives its new form or a `Rejection`. */
export type Convert = (value: unknown) => unknown;

/** Makes the rejection with this code for one target. */
export type Refuse = (code: string) => Rejection;

/** Gives a target's value: undefined if it is missing, or a `Rejection`. */
export type Read = (record: DataRecord) => unknown;
