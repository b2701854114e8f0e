import { connectors } from "../connectors/registry.ts";
import { connectionsCreate } from "./connections/create.ts";
import { connectionsDelete } from "./connections/delete.ts";
import { connectionsDescribe } from "./connections/describe.ts";
import { connectionsGet } from "./connections/get.ts";
import { connectionsList } from "./connections/list.ts";
import { connectionsSetAutomatic } from "./connections/set-automatic.ts";
import { connectionsTest } from "./connections/test.ts";
import { connectionsUpdate } from "./connections/update.ts";
import { notificationsGet } from "./notifications/get.ts";
import { notificationsSet } from "./notifications/set.ts";
import type { Operation } from "./operation.ts";
import { applyOperation } from "./proposals/apply.ts";
import { proposalsDecide } from "./proposals/decide.ts";
import { proposalsDecideMany } from "./proposals/decide-many.ts";
import { proposeOperation } from "./proposals/propose.ts";
import { proposalsReview } from "./proposals/review.ts";
import { proposalsSettle } from "./proposals/settle.ts";
import { proposalsWaiting } from "./proposals/waiting.ts";
import { proposalsWithdraw } from "./proposals/withdraw.ts";

/** In the order in which doors list them. */
export const operations: Operation[] = [
  // Connections
  connectionsList,
  connectionsDescribe,
  connectionsGet,
  connectionsCreate,
  connectionsUpdate,
  connectionsTest,
  connectionsDelete,
  connectionsSetAutomatic,
  // Reading
  // Proposals
  ...connectors
    .filter(({ hasActions }) => hasActions)
    .flatMap((each) => [proposeOperation(each), applyOperation(each)]),
  proposalsWithdraw,
  proposalsWaiting,
  proposalsReview,
  proposalsDecide,
  proposalsDecideMany,
  proposalsSettle,
  // Syncs
  // State
  // Access and settings
  notificationsGet,
  notificationsSet,
];
