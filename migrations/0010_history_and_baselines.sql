CREATE TABLE `baselines` (
	`proposal_id` text PRIMARY KEY NOT NULL,
	`taken_at` integer NOT NULL,
	`records` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `approved_revisions` (
	`sync_id` text NOT NULL,
	`number` integer NOT NULL,
	`approved_by` text,
	`approved_at` integer,
	`revision` text NOT NULL,
	PRIMARY KEY(`sync_id`, `number`),
	FOREIGN KEY (`sync_id`) REFERENCES `syncs`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
ALTER TABLE `proposal_events` ADD `edited_positions` text;
--> statement-breakpoint
INSERT INTO approved_revisions (sync_id, number, approved_by, approved_at, revision) SELECT began.id, 1, plans.decision ->> '$.by', plans.decision ->> '$.at', began.revision FROM (SELECT syncs.id, coalesce(syncs.live, voided_syncs.live ->> '$.revision') AS revision FROM syncs LEFT JOIN voided_syncs ON voided_syncs.sync_id = syncs.id) AS began LEFT JOIN plans ON plans.id = began.revision ->> '$.approvedPlan' WHERE began.revision IS NOT NULL;
