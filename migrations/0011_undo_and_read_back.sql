CREATE TABLE `undo_sets` (
	`id` text PRIMARY KEY NOT NULL,
	`sync_id` text NOT NULL,
	`ledger_id` text NOT NULL,
	`expires_at` integer NOT NULL,
	`sealed_key` text NOT NULL,
	FOREIGN KEY (`sync_id`) REFERENCES `syncs`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `undo_sets_expiry` ON `undo_sets` (`expires_at`);--> statement-breakpoint
ALTER TABLE `runs` ADD `undo_set` text;--> statement-breakpoint
ALTER TABLE `runs` ADD `undo_until` integer;--> statement-breakpoint
ALTER TABLE `runs` ADD `read_back` text;--> statement-breakpoint
ALTER TABLE `syncs` ADD `lost_fields` text;