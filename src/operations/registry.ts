import { connectors } from "../connectors/registry.ts";
import { auditList } from "./access/audit-list.ts";
import { clientsList } from "./access/clients-list.ts";
import { clientsRevoke } from "./access/clients-revoke.ts";
import { peopleCancelInvitation } from "./access/people-cancel-invitation.ts";
import { peopleInvite } from "./access/people-invite.ts";
import { peopleList } from "./access/people-list.ts";
import { peopleRemove } from "./access/people-remove.ts";
import { peopleResetPassword } from "./access/people-reset-password.ts";
import { peopleSetRole } from "./access/people-set-role.ts";
import { sealingRotate } from "./access/sealing-rotate.ts";
import { tokensCreate } from "./access/tokens-create.ts";
import { tokensList } from "./access/tokens-list.ts";
import { tokensRevoke } from "./access/tokens-revoke.ts";
import { activityList } from "./activity-list.ts";
import { codeRunOperation } from "./code-run.ts";
import { connectionsColumns } from "./connections/columns.ts";
import { connectionsCreate } from "./connections/create.ts";
import { connectionsDelete } from "./connections/delete.ts";
import { connectionsDescribe } from "./connections/describe.ts";
import { connectionsGet } from "./connections/get.ts";
import { connectionsList } from "./connections/list.ts";
import { connectionsOutline } from "./connections/outline.ts";
import { connectionsSetAutomatic } from "./connections/set-automatic.ts";
import { connectionsSetColumn } from "./connections/set-column.ts";
import { connectionsSetRunSlots } from "./connections/set-run-slots.ts";
import { connectionsTest } from "./connections/test.ts";
import { connectionsUpdate } from "./connections/update.ts";
import { notificationsGet } from "./notifications/get.ts";
import { notificationsRetry } from "./notifications/retry.ts";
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
import { dataQuery } from "./reading/query.ts";
import { readOperation } from "./reading/read.ts";
import { recipesGet } from "./recipes/get.ts";
import { recipesList } from "./recipes/list.ts";
import { recordsApplyErasure } from "./records/apply-erasure.ts";
import { recordsExport } from "./records/export.ts";
import { recordsFind } from "./records/find.ts";
import { recordsRequestErasure } from "./records/request-erasure.ts";
import { syncOperations } from "./syncs/registry.ts";

/** In the order in which transports list them. */
export const operations: Operation[] = [
  // Connections
  connectionsList,
  connectionsDescribe,
  connectionsOutline,
  connectionsGet,
  connectionsCreate,
  connectionsUpdate,
  connectionsTest,
  connectionsDelete,
  connectionsSetAutomatic,
  connectionsSetRunSlots,
  connectionsColumns,
  connectionsSetColumn,
  // Reading
  ...connectors.map(readOperation),
  dataQuery,
  codeRunOperation(() => operations),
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
  // One person
  recordsFind,
  recordsExport,
  recordsRequestErasure,
  recordsApplyErasure,
  // Syncs, and state by id
  ...syncOperations,
  activityList,
  recipesList,
  recipesGet,
  // Access and settings
  peopleList,
  peopleInvite,
  peopleCancelInvitation,
  peopleSetRole,
  peopleResetPassword,
  peopleRemove,
  tokensList,
  tokensCreate,
  tokensRevoke,
  clientsList,
  clientsRevoke,
  auditList,
  sealingRotate,
  notificationsGet,
  notificationsSet,
  notificationsRetry,
];
