// What approved proposals have done to destination records. A sync does not undo it.

export interface Override {
  /** A proposal deleted the record, so no sync creates it again. */
  deleted: boolean;
  /** A proposal wrote to the record or put it on a list, so no sync deletes it. */
  written: boolean;
  /** The lists that a proposal took it off, and those that one put it on. */
  left: string[];
  joined: string[];
  /** Whether writing `value` to this top-level field would put back what a proposal replaced. */
  undoes(field: string, value: unknown): boolean;
}

/** By match value. */
export type Overrides = (match: string) => Override | undefined;
