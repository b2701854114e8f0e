CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
--> statement-breakpoint
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
--> statement-breakpoint
CREATE TRIGGER plans_decided_once BEFORE UPDATE OF decision ON plans WHEN OLD.decision IS NOT NULL BEGIN SELECT RAISE(ABORT, 'a plan is decided once'); END;
--> statement-breakpoint
CREATE TRIGGER plans_spent_once BEFORE UPDATE OF run_id ON plans WHEN OLD.run_id IS NOT NULL BEGIN SELECT RAISE(ABORT, 'a plan starts one run'); END;
