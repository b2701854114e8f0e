DROP TRIGGER plans_decided_once;
--> statement-breakpoint
CREATE TRIGGER plans_decision_final BEFORE UPDATE OF decision ON plans WHEN OLD.decision IS NOT NULL AND (OLD.run_id IS NOT NULL OR NOT OLD.decision ->> '$.approved' OR NEW.decision ->> '$.approved') BEGIN SELECT RAISE(ABORT, 'only an approval that was not applied can be taken back'); END;
