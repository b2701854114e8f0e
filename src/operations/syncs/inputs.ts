import { z } from "zod";

export const syncName = z.string().max(200);
export const stateId = z.string().max(100);

/** Clients give up on a call after about a minute. */
export const waitSeconds = z
  .number()
  .min(0)
  .max(3600)
  .transform((seconds) => Math.min(seconds, 55))
  .optional();
export const DEFAULT_WAIT_SECONDS = 20;
