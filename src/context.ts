import type { Caller } from "./security/caller.ts";
import type { Services } from "./services.ts";

/** What an operation knows about the call that it serves. */
export interface Context {
  services: Services;
  caller: Caller;
  /** The origin of this installation's pages, for links. */
  origin: string;
}
