ALTER TABLE `syncs` ADD `rejected` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `syncs` ADD `holds` text DEFAULT '[]' NOT NULL;