import type { Answer } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { callObject } from "./stub.ts";
import type { SyncObject } from "./sync-object.ts";

export type SyncStub = Omit<SyncObject, "alarm">;

export const callSyncObject: <T>(
  services: Services,
  syncId: string,
  ask: (object: SyncStub) => Promise<Answer<T>>,
) => Promise<T> = callObject;
