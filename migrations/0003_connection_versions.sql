CREATE TABLE `voided_syncs` (
	`sync_id` text PRIMARY KEY NOT NULL,
	`live` text,
	`draft` text,
	`last_run_id` text,
	FOREIGN KEY (`sync_id`) REFERENCES `syncs`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
ALTER TABLE `connections` ADD `generations` text DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE `connections` ADD `redefined` text DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE `connections` ADD `voided_automatic` text DEFAULT '[]' NOT NULL;