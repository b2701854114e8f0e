// The built Worker on a moved clock. It is loaded beside the build's `worker.js`.
import { withMovedAlarms } from "./clock.worker.js";
import * as worker from "./worker.js";

export const SyncObject = withMovedAlarms(worker.SyncObject);
export const ConnectionObject = withMovedAlarms(worker.ConnectionObject);
export default worker.default;
