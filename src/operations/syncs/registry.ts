import type { Operation } from "../operation.ts";
import { plansDecide } from "../plans/decide.ts";
import { plansReview } from "../plans/review.ts";
import { recordsErase } from "../records/erase.ts";
import { undoGetDefault, undoSetDefault } from "../settings-undo.ts";
import { stateGet } from "../state/get.ts";
import { stateList } from "../state/list.ts";
import { syncsApply } from "./apply.ts";
import { syncsControl } from "./control.ts";
import { syncsDelete } from "./delete.ts";
import { syncsDiff } from "./diff.ts";
import { syncsDryRun } from "./dry-run.ts";
import { syncsExplain } from "./explain.ts";
import { syncsExport } from "./export.ts";
import { syncsGet } from "./get.ts";
import { syncsList } from "./list.ts";
import { syncsPreview } from "./preview.ts";
import { syncsRun } from "./run.ts";
import { syncsSave } from "./save.ts";

/** Listed apart because they need nothing of workerd, so the simulation can serve them. */
export const syncOperations: Operation[] = [
  syncsSave,
  syncsDiff,
  syncsPreview,
  syncsExport,
  syncsList,
  syncsGet,
  syncsDryRun,
  syncsApply,
  syncsRun,
  syncsControl,
  syncsExplain,
  syncsDelete,
  plansReview,
  plansDecide,
  recordsErase,
  undoGetDefault,
  undoSetDefault,
  stateGet,
  stateList,
];
