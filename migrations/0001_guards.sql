CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
--> statement-breakpoint
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
--> statement-breakpoint
CREATE TRIGGER plans_decided_once BEFORE UPDATE OF decision ON plans WHEN OLD.decision IS NOT NULL BEGIN SELECT RAISE(ABORT, 'a plan is decided once'); END;
--> statement-breakpoint
CREATE TRIGGER plans_spent_once BEFORE UPDATE OF run_id ON plans WHEN OLD.run_id IS NOT NULL BEGIN SELECT RAISE(ABORT, 'a plan starts one run'); END;
--> statement-breakpoint
CREATE TRIGGER proposal_events_no_update BEFORE UPDATE ON proposal_events BEGIN SELECT RAISE(ABORT, 'decisions and outcomes are append-only'); END;
--> statement-breakpoint
CREATE TRIGGER proposal_events_no_delete BEFORE DELETE ON proposal_events BEGIN SELECT RAISE(ABORT, 'decisions and outcomes are append-only'); END;
--> statement-breakpoint
CREATE TRIGGER proposal_events_advance AFTER INSERT ON proposal_events BEGIN UPDATE proposals SET status = NEW.status, step = NEW.step, changed_at = NEW.at, decided_step = iif(NEW.digest IS NOT NULL, NEW.step, iif(NEW.status = 'pending', NULL, decided_step)) WHERE id = NEW.proposal_id; END;
--> statement-breakpoint
CREATE TRIGGER proposals_keep BEFORE DELETE ON proposals BEGIN SELECT RAISE(ABORT, 'decisions and outcomes are append-only'); END;
--> statement-breakpoint
CREATE TRIGGER people_keep_admin_role AFTER UPDATE OF role ON people WHEN NOT EXISTS (SELECT 1 FROM people WHERE role = 'admin') BEGIN SELECT RAISE(ABORT, 'the last admin stays'); END;
--> statement-breakpoint
CREATE TRIGGER people_keep_admin AFTER DELETE ON people WHEN NOT EXISTS (SELECT 1 FROM people WHERE role = 'admin') BEGIN SELECT RAISE(ABORT, 'the last admin stays'); END;
--> statement-breakpoint
CREATE TRIGGER proposal_events_no_replace BEFORE INSERT ON proposal_events WHEN EXISTS (SELECT 1 FROM proposal_events WHERE proposal_id = NEW.proposal_id AND step >= NEW.step) BEGIN SELECT RAISE(ABORT, 'decisions and outcomes are append-only'); END;
