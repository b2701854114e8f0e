CREATE TABLE `overrides` (
	`id` integer PRIMARY KEY NOT NULL,
	`connection_id` text NOT NULL,
	`version` text NOT NULL,
	`stream` text NOT NULL,
	`match_on` text,
	`hash` integer NOT NULL,
	`proposal` integer NOT NULL,
	`item` integer NOT NULL,
	`edit` text NOT NULL,
	FOREIGN KEY (`connection_id`) REFERENCES `connections`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `overrides_stream` ON `overrides` (`connection_id`,`stream`);