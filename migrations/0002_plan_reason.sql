ALTER TABLE `plans` ADD `reason` text;--> statement-breakpoint
ALTER TABLE `plans` ADD `refusal` text;