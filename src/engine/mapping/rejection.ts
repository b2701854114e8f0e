/** A record that the mapping refuses. `reason` is our own code and the target field, never a value. */
export class Rejection {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/** Takes a value that is neither null nor missing, and gives its new form or a `Rejection`. */
export type Convert = (value: unknown) => unknown;

/** Makes the rejection with this code for one target. */
export type Refuse = (code: string) => Rejection;
