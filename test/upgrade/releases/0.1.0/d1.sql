CREATE TABLE d1_migrations (
      id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null);

CREATE TABLE `attempts` (
	`key` text PRIMARY KEY NOT NULL,
	`count` integer NOT NULL,
	`until` integer NOT NULL
);

CREATE TABLE `challenges` (
	`id` text PRIMARY KEY NOT NULL,
	`identifier` text NOT NULL,
	`value` text NOT NULL,
	`expires_at` integer NOT NULL,
	`created_at` integer NOT NULL,
	`updated_at` integer NOT NULL
);

CREATE TABLE `credentials` (
	`id` text PRIMARY KEY NOT NULL,
	`person_id` text NOT NULL,
	`account_id` text NOT NULL,
	`provider_id` text NOT NULL,
	`password` text,
	`access_token` text,
	`refresh_token` text,
	`id_token` text,
	`access_token_expires_at` integer,
	`refresh_token_expires_at` integer,
	`scope` text,
	`created_at` integer NOT NULL,
	`updated_at` integer NOT NULL,
	FOREIGN KEY (`person_id`) REFERENCES `people`(`id`) ON UPDATE no action ON DELETE cascade
);

CREATE TABLE `invitations` (
	`id` text PRIMARY KEY NOT NULL,
	`hash` text NOT NULL,
	`email` text NOT NULL,
	`role` text,
	`person_id` text NOT NULL,
	`expires_at` integer NOT NULL,
	FOREIGN KEY (`person_id`) REFERENCES `people`(`id`) ON UPDATE no action ON DELETE cascade
);

CREATE TABLE `passkeys` (
	`id` text PRIMARY KEY NOT NULL,
	`person_id` text NOT NULL,
	`name` text,
	`public_key` text NOT NULL,
	`credential_id` text NOT NULL,
	`counter` integer NOT NULL,
	`device_type` text NOT NULL,
	`backed_up` integer NOT NULL,
	`transports` text,
	`aaguid` text,
	`created_at` integer,
	FOREIGN KEY (`person_id`) REFERENCES `people`(`id`) ON UPDATE no action ON DELETE cascade
);

CREATE TABLE `people` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`email` text NOT NULL,
	`email_verified` integer DEFAULT false NOT NULL,
	`image` text,
	`role` text NOT NULL,
	`created_at` integer NOT NULL,
	`updated_at` integer NOT NULL
);

CREATE TABLE `sessions` (
	`id` text PRIMARY KEY NOT NULL,
	`person_id` text NOT NULL,
	`token` text NOT NULL,
	`expires_at` integer NOT NULL,
	`ip_address` text,
	`user_agent` text,
	`created_at` integer NOT NULL,
	`updated_at` integer NOT NULL,
	FOREIGN KEY (`person_id`) REFERENCES `people`(`id`) ON UPDATE no action ON DELETE cascade
);

CREATE TABLE `spent_keys` (
	`hash` text PRIMARY KEY NOT NULL
);

CREATE TABLE `tokens` (
	`id` text PRIMARY KEY NOT NULL,
	`person_id` text NOT NULL,
	`name` text NOT NULL,
	`scope` text NOT NULL,
	`connections` text,
	`hash` text,
	`grant_id` text,
	`redirect_host` text,
	`created_at` integer NOT NULL,
	`expires_at` integer,
	`revoked_at` integer,
	`last_used_at` integer,
	FOREIGN KEY (`person_id`) REFERENCES `people`(`id`) ON UPDATE no action ON DELETE cascade
);

CREATE TABLE `audit` (
	`position` integer PRIMARY KEY NOT NULL,
	`at` integer NOT NULL,
	`actor` text NOT NULL,
	`action` text NOT NULL,
	`subject` text NOT NULL,
	`detail` text
);

CREATE TABLE `connections` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`connector` text NOT NULL,
	`sealed_config` text NOT NULL,
	`account` text NOT NULL,
	`account_id` text,
	`generation` integer DEFAULT 1 NOT NULL,
	`automatic_actions` text DEFAULT '[]' NOT NULL,
	`created_at` integer NOT NULL
);

CREATE TABLE `proposal_events` (
	`proposal_id` text NOT NULL,
	`step` integer NOT NULL,
	`status` text NOT NULL,
	`at` integer NOT NULL,
	`actor` text,
	`digest` text,
	`code` text,
	`http_status` integer,
	`failed_positions` text,
	`held_until` integer,
	`repeat_until` integer,
	PRIMARY KEY(`proposal_id`, `step`)
);

CREATE TABLE `proposals` (
	`position` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`connection_id` text NOT NULL,
	`connection` text NOT NULL,
	`connector` text NOT NULL,
	`action` text NOT NULL,
	`risk` text NOT NULL,
	`hazards` text NOT NULL,
	`digest` text NOT NULL,
	`request_key` text,
	`created_by` text NOT NULL,
	`created_at` integer NOT NULL,
	`expires_at` integer NOT NULL,
	`status` text DEFAULT 'pending' NOT NULL,
	`step` integer DEFAULT 0 NOT NULL,
	`decided_step` integer,
	`changed_at` integer NOT NULL,
	`announced_step` integer DEFAULT -1 NOT NULL,
	`sealed_words` text,
	`sealed_input` text
);

CREATE TABLE `settings` (
	`name` text PRIMARY KEY NOT NULL,
	`sealed` text NOT NULL
);

CREATE TABLE `cursors` (
	`id` text PRIMARY KEY NOT NULL,
	`sync_id` text NOT NULL,
	`scope` text NOT NULL,
	`value` text NOT NULL,
	`version` integer NOT NULL,
	`moved_at` integer NOT NULL
) WITHOUT ROWID;

CREATE TABLE `erasures` (
	`hash` text PRIMARY KEY NOT NULL,
	`erased_at` integer NOT NULL
) WITHOUT ROWID;

CREATE TABLE `plans` (
	`id` text PRIMARY KEY NOT NULL,
	`sync_id` text NOT NULL,
	`revision_id` text NOT NULL,
	`kind` text NOT NULL,
	`windows` text NOT NULL,
	`facts` text NOT NULL,
	`digest` text NOT NULL,
	`created_by` text NOT NULL,
	`created_at` integer NOT NULL,
	`expires_at` integer NOT NULL,
	`decision` text,
	`run_id` text,
	`entries` text NOT NULL
);

CREATE TABLE `runs` (
	`id` text PRIMARY KEY NOT NULL,
	`sync_id` text NOT NULL,
	`plan_id` text,
	`status` text NOT NULL,
	`counts` text NOT NULL,
	`started_by` text NOT NULL,
	`started_at` integer NOT NULL,
	`ended_at` integer,
	`error` text,
	`held_plan_id` text
) WITHOUT ROWID;

CREATE TABLE `syncs` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`lease_id` text NOT NULL,
	`live` text,
	`draft` text,
	`epoch` integer DEFAULT 0 NOT NULL,
	`next_run_at` integer,
	`paused_by` text,
	`active_run_id` text,
	`last_run_id` text,
	`synced_at` integer,
	`stuck_runs` integer DEFAULT 0 NOT NULL,
	`health` text DEFAULT 'healthy' NOT NULL,
	`announced` text DEFAULT 'healthy' NOT NULL,
	`created_at` integer NOT NULL
);

INSERT INTO "d1_migrations" VALUES (1, '0000_tables.sql', '2027-01-02 16:18:13');

INSERT INTO "d1_migrations" VALUES (2, '0001_guards.sql', '2027-01-02 16:18:13');

INSERT INTO "attempts" VALUES ('a15c9f518da60f6e69e3d5c2f986dc42fec4073cccab1817934a5ca28f03753d', 0, 1780305300738);

INSERT INTO "attempts" VALUES ('1fd88d02b99bb8d49e4928e566d8cb3238980c2779cbfc1add88ff23a1715d4e', 1, 1780305301164);

INSERT INTO "credentials" VALUES ('per_42b837b16778acc19d81eae5', 'per_42b837b16778acc19d81eae5', 'per_42b837b16778acc19d81eae5', 'credential', 'da57919dbffea242b42a7a5b93654d82:04a2d797bef1abafe93d5d70f9d50ddadd1b67739c025d7bb5801997c711405813f63bac03a847c3f6fdab56938fcf0a31fe91e62842b94a43a7753428c266b8', NULL, NULL, NULL, NULL, NULL, NULL, 1780304400640, 1780304400640);

INSERT INTO "people" VALUES ('per_42b837b16778acc19d81eae5', 'owner@example.test', 'owner@example.test', 0, NULL, 'admin', 1780304400547, 1780304400547);

INSERT INTO "sessions" VALUES ('XGrdZNFapp6nlrs7YmOWe33ug0WmLDsD', 'per_42b837b16778acc19d81eae5', 'x9FnQfFhkVawJctZhLDHSguC2foD4XIH', 1781514000847, '', '', 1780304400847, 1780304400847);

INSERT INTO "sessions" VALUES ('pzildQXETEKGXQNSuxlUuM5xZXBcm2fO', 'per_42b837b16778acc19d81eae5', 'yZHTmcDhIDNOWljiFX9o0pHErX0qqYQl', 1781514000966, '', '', 1780304400966, 1780304400966);

INSERT INTO "tokens" VALUES ('tok_3be7cc279383ff821a16d187', 'per_42b837b16778acc19d81eae5', 'Local agent', 'write', NULL, '9a5d59c82817c88f2abf277ad7233827d46908ffb7bc68f7019fe76efe518a4e', NULL, NULL, 1780304400644, NULL, NULL, NULL);

INSERT INTO "tokens" VALUES ('tok_575f49d7860662955193e763', 'per_42b837b16778acc19d81eae5', 'Local admin', 'admin', NULL, '3fbb8abaf30ddf358522b0ea5c5fbf43d0901b40312cd8020fdfd021dca93534', NULL, NULL, 1780304400646, NULL, NULL, 1780304400981);

INSERT INTO "tokens" VALUES ('tok_f1ad91f54cee126c8cb35701', 'per_42b837b16778acc19d81eae5', 'Brevo only', 'read', '["brevo"]', '0d5f6ceee179f50add04d5e4f5a484ffc87942ead57373eb69c963618eb95c0e', NULL, NULL, 1780304401136, 1782896401136, NULL, NULL);

INSERT INTO "tokens" VALUES ('tok_bba5923f59de3cd2a55befc3', 'per_42b837b16778acc19d81eae5', 'Test app', 'write', NULL, NULL, 'kSPC3Ta5nQHmZaLe', 'app.example.test', 1780304401192, 1782896401207, NULL, NULL);

INSERT INTO "audit" VALUES (1, 1780304400547, '{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"}', 'people.setUp', 'owner@example.test', 'by local mode');

INSERT INTO "audit" VALUES (2, 1780304400644, '{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"}', 'tokens.create', 'Local agent', 'write scope, on all connections');

INSERT INTO "audit" VALUES (3, 1780304400646, '{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"}', 'tokens.create', 'Local admin', 'admin scope, on all connections');

INSERT INTO "audit" VALUES (4, 1780304401021, '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 'connections.create', 'shop', 'postgres');

INSERT INTO "audit" VALUES (5, 1780304401061, '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 'connections.create', 'brevo', 'brevo');

INSERT INTO "audit" VALUES (6, 1780304401084, '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 'connections.create', 'sheet', 'csv');

INSERT INTO "audit" VALUES (7, 1780304401105, '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 'connections.create', 'crm', 'http');

INSERT INTO "audit" VALUES (8, 1780304401125, '{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"}', 'notifications.set', 'webhook', 'chat.example.test');

INSERT INTO "audit" VALUES (9, 1780304401136, '{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"}', 'tokens.create', 'Brevo only', 'read scope, on brevo');

INSERT INTO "audit" VALUES (10, 1780304401192, '{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"}', 'clients.allow', 'Test app', 'write scope, on all connections, through app.example.test');

INSERT INTO "audit" VALUES (11, 1780304403100, '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 'records.erase', 'a person', NULL);

INSERT INTO "connections" VALUES ('con_72c97c15430053ee68d5b600', 'shop', 'postgres', 'f875b815.xmWwJX-ZYRO8Tss5.qXMI7ziDTShXqN_eV3M3RTu-ofhB.Rgw9Zk1uMkfGgx_jQ1mE3w', 'test_9e1530f7878562ef on Hyperdrive SHOP', NULL, 1, '[]', 1780304401021);

INSERT INTO "connections" VALUES ('con_ff271d01f8f40287c5761943', 'brevo', 'brevo', 'f875b815.CtEN8viSfu7HEPum.OwiLqTW2TURXzDHBcE2yKcPoOhMn6tPkEW_uaT2jFIQGEPnDUH2tgZxz-mSbtW1oHQMjIWjEHl6G8Jo4D2-6JPsC0tcCX8Zo.eYRDl8bBH92JmrlKz8Qp3Q', 'Example Shop', '5fa2b8c0123456789abcdef0', 1, '[]', 1780304401061);

INSERT INTO "connections" VALUES ('con_1d77f28ebfdfa75c1ef904e4', 'sheet', 'csv', 'f875b815.1RxUEuU-CYWfPZTq.lAjfble8skpeg9KuoHHE3hZF8iAUfYP3r2c2BekLMqH0AUIKaTVyER_QOO6WcRd_oL9rMFbbNzFBjL8WBq1TOC2pN-toXddBBzQ.muT0OAWisLwjm7K81IaqLg', 'sheet.example.test', NULL, 1, '[]', 1780304401084);

INSERT INTO "connections" VALUES ('con_52222fdd1b4d7c28deddd842', 'crm', 'http', 'f875b815._l4aAn02GPpvT9-x.I8nLLrl82y7v7sejqFT_3eji0RGphsajMDkT3eCYQAjDEPnOPrxBt1dMXKP0Jn6o9I5wiZz0ip6T1xyS82iX82YXYMdNun6rOpyBpeeQG9wLm-vThiAhXoXOvl3T8i8_K4m-jyxjLZLO_vBLYUzJXKHTrkjKwLn58-kZjaPBvANiz1smZ-qWOhE5m9pT5jR_B0seJF-VC1MdY7vvMz0_V_Fq1AW6nlRR9CQoyrH7jG_L0hc_zdpo5Pp59TIclFXIhEgZ1kfGgYg.-QL5V4zsVeRKA1xSu_s2ew', 'crm.example.test', NULL, 1, '[]', 1780304401105);

INSERT INTO "proposal_events" VALUES ('prp_6ebc944f140cfb9a5dc45743', 1, 'approved', 1780304418251, '{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"}', 'a4cae607b00a6c3ce2635039ad9648bc28dd093ca15e8f0080c32abcdd259da5', NULL, NULL, NULL, NULL, NULL);

INSERT INTO "proposal_events" VALUES ('prp_6ebc944f140cfb9a5dc45743', 2, 'applying', 1780304418270, '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', NULL, NULL, NULL, NULL, 1780305318270, 1780909218214);

INSERT INTO "proposal_events" VALUES ('prp_6ebc944f140cfb9a5dc45743', 3, 'applied', 1780304418277, NULL, NULL, NULL, 201, NULL, NULL, NULL);

INSERT INTO "proposal_events" VALUES ('prp_d756d30adba10acf1888fa98', 1, 'approved', 1780304418330, '{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"}', 'cd9a4dc48f5f870bc97f675832d6dd804cef2eb67fa9b5496d4fb4f939455ba3', NULL, NULL, NULL, NULL, NULL);

INSERT INTO "proposals" VALUES (1, 'prp_6ebc944f140cfb9a5dc45743', 'con_ff271d01f8f40287c5761943', 'brevo', 'brevo', 'upsert_contact', 'low', '[]', '119cf88257309d481bcf6a9dd14d8fd27774bdd2896585b05eaf08283ecbf1ef', '4363a232bee82aebdc193054fb3a7c51256089eec5880e8bb9e63b051faf552e', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304418214, 1780909218214, 'applied', 3, 1, 1780304418277, 0, 'f875b815.mX31QAikaTRjsA8X.TBuMLt8bWmsAz2nri5dpc4V7liVkFTl9A8w1g2hS80V-iwNEXM7SDl6m7Reo8rOlEZvRHjzOO7M1L0llmqPuRinFS89np531_q-iYLI9TWY3BXwAqkhVrK1yx-Dn_w.35X8ObS8PiKiiz23VUXCHw', 'f875b815.X1cL_x1JUSCw6Kyw.GHkdZFZ7juGP9-ZiRJgvxcSU5Sd1APy399yPrtNjWVYkZQA_MupV_5EnzkqGmb1R6qYPstM-14lDHlWqGgssLCAT8Kx1nE_DaUDLr49R0JRUB37BCNFE5rbdy2cxicTMWY3wzKmgwTCeXbKL5oAiV3eWQAn_BkGXq9Nh2w8oZkipUOlFjms4.9adOM86ET9l2FYDX_FXKaw');

INSERT INTO "proposals" VALUES (2, 'prp_d756d30adba10acf1888fa98', 'con_ff271d01f8f40287c5761943', 'brevo', 'brevo', 'upsert_contact', 'low', '[]', '312616601beff1380a5507d44f318d86acc2f14d1636092a2cc07c0e231c3f1e', '3a5254ed67e79df005c4b01b9c9955a0ec9b72aca6d32e29711b233d12caf479', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304418300, 1780909218300, 'approved', 1, 1, 1780304418330, 0, 'f875b815.dJ9VKa7UM7YX9lhh.SEebhgFRscdEwrouZgwlbdj8zMHsMonYtlFroBSut4rdRhezfeefwgpRlH4YEgVaGboRIqhemJbGQ7pbsRdF7m7ZSX7V0ZRwQzQzdMZrk1l7ecF9bjJAU69lNsedmt4.mvSOGsAHLKUGIVgZaegFtg', 'f875b815.ulGiof5jExj7Ah2D.VMpZV0suWPim5rq09MxJ3gGKo_PODapDTFU1gNvlSNISS1baD1EHPOgfQb-isQ_77KfBno4jaOHysLZwS-TIauYWOdENND4QLx4B00JQC6TePJi2oZ3YNoBlgNHN45NCmNTdGwJQkAkHb5_jRRQpbnS90etj566Xp30MIGPsiK5mZ8S2s2VhbC0.Fcljp4bzlhbQpjNS-SYfpQ');

INSERT INTO "proposals" VALUES (3, 'prp_8a76a3eaa4a41fd6313956f9', 'con_ff271d01f8f40287c5761943', 'brevo', 'brevo', 'upsert_contact', 'low', '[]', '7ed608afbfc95c387322bf6964b511a5cac4cc35e31dd15a6acf6be411d42556', '22e568c54b32818bbef9d59dd6dcfdbeaa1c7d2942e627c60def16edd9da1c5c', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304418349, 1780909218349, 'pending', 0, NULL, 1780304418349, 0, 'f875b815.4A3DLbVaRYcZs3ZI.ejFdnVHuNHat9MliMM7x_APzH3Bz_OERh1sN3xLNxQSWbF8aH4MhTOZBNSbyVz5pjYIOYzBDxyjUIkTnyMkPJ778xtCxa3QBLFTsylvC-OBjE-WvF1g5s0SMrvC9Tw.WVseRSYSywbS0gMAEAtgHg', 'f875b815.wl8GImp3WhUnEcIK.vbILyYI7u-Q9MUqTzFKcoqRXF3GWy0fOeUekbpJRab-B-vvaUJ5pTvuckisyXuId22SCc0GwnW-zsG-pg2g02lOonSzgUhUAaygX1D5BsZF02kSSn_sELziyWCtirbz9s5RO7Q37OUjGw6xpfrzPRRexpcnoTKXZxjEnuVDxzbzebXQo_jDo.uFpUH1VuGinTPkYBp9EhjA');

INSERT INTO "settings" VALUES ('notifications', 'f875b815.kZY8wIGzSHJKBJk8.5qXUGVvex7UFo0kYAyBpdQT76IYxW73xqHe5tCLfOak8pu39zND6SziH578f4EvciL5DjeSry6nM9zBTf-jhx6W6fpApwbxc5UI3lNMM7YGz-Q.RtRdGsmVhpqwn01qWroefg');

INSERT INTO "settings" VALUES ('erasure_key', 'f875b815.WLLz5DLZmrFPlAUA.OCtCn0VUKmNZPdas5Z1ud1dRDXGr-M64qnXsg6uXmt0j0Xw2g4kvv98hUpI.W0RdSm2P02SK6Pr2SZMEAw');

INSERT INTO "cursors" VALUES ('cur_027a82fe6b9d00a6b4ddbaa5', 'syn_679ccfcf5ee0c8e9264fdf04', 'default', '{"floor":"2026-06-01T09:00:07.983+00:00","settled":{"server":"16420@1798906693.189041","xid":746}}', 3, 1780304408217);

INSERT INTO "cursors" VALUES ('cur_1d66bf712fbc481cc20f4ee6', 'syn_6e43c6da23b5c0f2dbe91cae', 'default', '{"floor":"2026-06-01T09:00:07.302+00:00","settled":{"server":"16406@1798906693.189041","xid":740}}', 5, 1780304407348);

INSERT INTO "cursors" VALUES ('cur_307e5629fc0cd73f90716b3d', 'syn_412fb157a806f3757e122dbf', 'default', '{"floor":"2026-06-01T09:00:08.245+00:00","settled":{"server":"16427@1798906693.189041","xid":748}}', 2, 1780304408480);

INSERT INTO "cursors" VALUES ('cur_3e0e97ecf72a008301a97c1a', 'syn_748ec647e702c2e1c3ac8917', 'default', '{"pass":{"next":{"floor":"2026-06-01T09:00:19.844+00:00","settled":{"server":"16469@1798906693.189041","xid":765}},"pastNulls":true,"after":["2026-06-01T09:00:19.844Z","4"]}}', 4, 1780304419958);

INSERT INTO "cursors" VALUES ('cur_6f3c8c18e1bcd63daeacde98', 'syn_717bd5770787ae78af301807', 'default', '0:0', 3, 1780304417696);

INSERT INTO "cursors" VALUES ('cur_78005764e5560618a264a898', 'syn_1a0044e224a80af68633468e', 'default', '{"floor":"2026-06-01T09:00:17.929+00:00","settled":{"server":"16448@1798906693.189041","xid":756}}', 2, 1780304418138);

INSERT INTO "cursors" VALUES ('cur_986c68c5d2c472a8cc79a497', 'syn_80fd3cbf49d156f2d501673d', 'default', '{"floor":"2026-06-01T09:00:03.325+00:00","settled":{"server":"16392@1798906693.189041","xid":731}}', 2, 1780304404399);

INSERT INTO "cursors" VALUES ('cur_c455ad0ba5874a93a3164faf', 'syn_7c7ea19ed23bfa981a85365b', 'default', '{}', 1, 1780304419338);

INSERT INTO "cursors" VALUES ('cur_dd0a0056af2cc23e8c10806a', 'syn_89f063a8d8f90a829e00a2ec', 'default', '{"floor":"2026-06-01T09:00:01.229+00:00","settled":{"server":"16385@1798906693.189041","xid":729}}', 4, 1780304403266);

INSERT INTO "cursors" VALUES ('cur_e68eea73459ae0004b9978d4', 'syn_ec8b1ac917a34452fbfb5071', 'default', '{"pass":{"next":{"floor":"2026-06-01T09:00:19.422+00:00","settled":{"server":"16462@1798906693.189041","xid":765}},"pastNulls":true,"after":["2026-06-01T09:00:19.422Z","2"]}}', 2, 1780304419938);

INSERT INTO "cursors" VALUES ('cur_ee81ceefa33725248714bdbb', 'syn_c4edd5c948a82b8ec99cc15a', 'default', '{"floor":"2026-06-01T09:00:06.973+00:00","settled":{"server":"16399@1798906693.189041","xid":736}}', 5, 1780304407038);

INSERT INTO "cursors" VALUES ('cur_fadc8f81dc5f396cb2dce17e', 'syn_5d8d7c954b870a3341d119f9', 'default', '{"floor":"2026-06-01T09:00:07.382+00:00","settled":{"server":"16413@1798906693.189041","xid":743}}', 5, 1780304407668);

INSERT INTO "erasures" VALUES ('ku8-7Mokql6U9-5aQ42__H', 1780304403098);

INSERT INTO "plans" VALUES ('pln_2126709eb25e173dc4d0e124', 'syn_89f063a8d8f90a829e00a2ec', 'rev_7e6989de3c1eed3580641757', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:01.229+00:00\",\"settled\":{\"server\":\"16385@1798906693.189041\",\"xid\":728}}","records":12}]', '{"counts":{"insert":11,"update":0,"delete":0,"unchanged":0,"rejected":1,"skipped":0},"records":12,"unverified":0,"more":false,"sourceSize":12}', '85fa31cae964cd8d417a3088022a951dfdd284cc3d1218195508ecce727848cf', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304401328, 1780308001328, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304401409}', 'run_6b6579f033dca9a72e2867da', 'AEb/8ufs+HN+jHnj/Mijz46ZV9QBAFJJ9H9goVrSLUJ8pl79SnPCDDLHAKgwtYQkoFnJGoOmpC/eXeLALzZ/ALu2gEArjLfk5Vlq6T7Ow8BKPd5hACJYcCMtrYNTOni0KMVslbvDBVdWAMLT2480XqV4G88BOHCF9Wsy/nxGAOLfgYtgNmWewejwxWfXQ2nXsmQKADbPDyXwuZaClt1Ne839aQGdhm3HADn3WY8rkUzk7lpXNYjZs8k0y0fYAG1KInT9/xztc9WlKQZnC7AhTjZpAGkz+37Xnvfr4CWf5EA7MRshpxi9BKJsQkqAmXHZOpcWrq29+F0u/PMF');

INSERT INTO "plans" VALUES ('pln_d665e0b87a21f032b7df93aa', 'syn_80fd3cbf49d156f2d501673d', 'rev_b38494140ba1386e14991520', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:03.325+00:00\",\"settled\":{\"server\":\"16392@1798906693.189041\",\"xid\":731}}","records":4}]', '{"counts":{"insert":2,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":2},"records":4,"unverified":0,"more":false,"sourceSize":4}', '81cf5b4c74bafd78bd10c05845e97098429c2f25d4010e36d93e8c1f8586472c', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304403426, 1780308003426, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304404258}', 'run_2a442a57436f15d28466201e', 'Bf3dEmtQrSPGIUbCEujKpyCTfeiBBa6KCmYBwfEmQSwaxTTpEsKfm8R7ANsbqjeCobheFh2ijMJR/ce5c95HAAbPfMbJh+EptkSkcg4Y7OhBtdo2');

INSERT INTO "plans" VALUES ('pln_27ced489a58d5688d7eb1c3f', 'syn_c4edd5c948a82b8ec99cc15a', 'rev_e0ccac415e5dd95d1f8c8966', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:04.426+00:00\",\"settled\":{\"server\":\"16399@1798906693.189041\",\"xid\":734}}","records":14}]', '{"counts":{"insert":14,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":14,"unverified":14,"more":false,"sourceSize":14}', 'c86e1d00edb3cd05cceee4ca573a02d62819d0af37caf930e4c6509302373d1c', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304404509, 1780308004509, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304404583}', 'run_17ef758c2b3e62d362806d79', 'AK+LMd1rwZBLz4Akt82I2Gm4004UAGNTZiBPdqYYn3PNDQANVx8j/RsTAPGso/VVegR/zfX+m1FeCm41gVA5AEnONxrGxNNB/oqoE2Nl3qpJKXe7AEEIswpalJO2qdThaaQ8S+aYMK/VABxqLs5u9r/Qq4qx+33WDAZuAZ6IAALdbFs/bq8cSoxnMRKhZ33vgPf+ALoBZGkMfoi2uTyIQLboeROil9ZjAP9um+eDnZAk1Wn7ANYCs7HQTSWpAOAYXSPqxjkplyIStwQl+Yyz+IoIAD1mrQfLdmWgaHZYLLowXnSXcWZlANDxtIseUjzSss4tbL22F6R8ATqkACaVEs18f7ltTK+J4yVNIDfdJG/1ACs+bcpdGE4qYusamaXg+SteWHWo');

INSERT INTO "plans" VALUES ('pln_20e4e6a9a01ba75f837e6275', 'syn_6e43c6da23b5c0f2dbe91cae', 'rev_1cddecb2a864110e31ddaaaa', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:07.059+00:00\",\"settled\":{\"server\":\"16406@1798906693.189041\",\"xid\":738}}","records":10}]', '{"counts":{"insert":10,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":10,"unverified":10,"more":false,"sourceSize":10}', '6e2ed2274c7e5d763f4485658d47f1bbaa7231c67d0a21978f1115ca44479492', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304407129, 1780308007129, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304407194}', 'run_3bd1cd608f68582f8345d8d0', 'ABfaT29kIJQ0w7LH/U/pY5BDxWxJAKCHJSk7iNcSy+sMFMT09A/CRsw/ABZnPeSGVpeCDaIDq8blYGI156DVAOX+PQOgyDXhLRrFSY0r5UJJP8vJANmMoybFb5+w9uwJfH2P6jMiUsKbABvNLaBlEK96Su1MzB2SegVKGQBRAMCC64TOv5205NX/uGiun1ii3XvLAM0JR8kvkxF3Tgq1rMdodksHPI8WAN6lmrntiI7zzwn0W4GYHevMk4ISACSFQFYJ7xswxZvoabDu6O2zF8Cl');

INSERT INTO "plans" VALUES ('pln_3420ca75314dedb1e38d3cc4', 'syn_6e43c6da23b5c0f2dbe91cae', 'rev_1cddecb2a864110e31ddaaaa', 'deletes', '[]', '{"counts":{"insert":0,"update":0,"delete":7,"unchanged":0,"rejected":0,"skipped":0},"records":0,"unverified":0,"more":false}', '5d50744adef0f29fd4ac80b84b3010c0d659f12a9d07adf94ed5666f34eb78c7', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304407358, 1780308007358, NULL, NULL, '');

INSERT INTO "plans" VALUES ('pln_d9ba97499011eca65027bc05', 'syn_5d8d7c954b870a3341d119f9', 'rev_1e4d1aac0078a160fddc766c', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:07.382+00:00\",\"settled\":{\"server\":\"16413@1798906693.189041\",\"xid\":742}}","records":6}]', '{"counts":{"insert":6,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":6,"unverified":6,"more":false,"sourceSize":6}', 'c551beaeddf642fa6f02434b3bb3a90d6e144f017eaa0aebd7f57ac711ef9ae0', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304407456, 1780308007456, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304407521}', 'run_787be1383b04ca8b41cf6d61', 'AA/5KvS5CePbecQf+PWRr40Y5WOjAC43wvxFtirFUZSugG2qMN5XddrWAIpP6fJc8yTh8sWc1qcklEd0i96sADs1ZxCugdkTUTnJULWBarKLdp7dAPSmF1/GgHDZZ9LUEcbxbi4/bcTOAOUPKYfaWqopPVINR7U86ob8G7dz');

INSERT INTO "plans" VALUES ('pln_31fc7fece375a5ee04ccb4f8', 'syn_679ccfcf5ee0c8e9264fdf04', 'rev_a695afb216a656e30bce21a4', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:07.983+00:00\",\"settled\":{\"server\":\"16420@1798906693.189041\",\"xid\":745}}","records":4}]', '{"counts":{"insert":4,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":4,"unverified":4,"more":false,"sourceSize":4}', '603bf08540316f52314b65322b4c873f4738c1edd7e0ae90f5dbb69c56fd78a8', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304408053, 1780308008053, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304408125}', 'run_ef156b9ac0d36da15ac88022', 'ABfiS05pQ20zLLaJbDzHsLL9HeFyAOl6Dn7wJQw2jmfsG08dp5oblJRBAOVMJ6M/p9AykpAoH0lxuKo1ERmdAMsfaSC9p5mf9Id86WYIchoWe1tg');

INSERT INTO "plans" VALUES ('pln_e29f8d31d6d24f56e28e5073', 'syn_412fb157a806f3757e122dbf', 'rev_f53e3b749fa87285a4c767e6', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:08.245+00:00\",\"settled\":{\"server\":\"16427@1798906693.189041\",\"xid\":748}}","records":2}]', '{"counts":{"insert":2,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":2,"unverified":2,"more":false,"sourceSize":2}', '27354f261af35129531942979a56be32494d1a999526872f28415844f05c09ea', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304408316, 1780308008316, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304408377}', 'run_1155a3b698f2332e0087982e', 'AHlq4DpOPlGL0nnLciGYuMlmeLrcAOXCPEQmEAELQlc30YwXZxY8IAwj');

INSERT INTO "plans" VALUES ('pln_7418ad53239c584f19ab5fa0', 'syn_717bd5770787ae78af301807', 'rev_94c40d5bdaccb7d2b5009295', 'draft', '[{"scope":"default","version":null,"from":"0:0","to":"0:0","records":5}]', '{"counts":{"insert":3,"update":0,"delete":0,"unchanged":0,"rejected":1,"skipped":0},"records":4,"unverified":3,"more":false,"sourceSize":4}', 'ffc1db979f5728aa0989a44dac1375f0dda9e383f69fbd54f40b8ad8fbe219ac', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304417610, 1780308017610, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304417650}', 'run_628a7b0796bac5c149a07ea4', 'AI+2yUPGklXf7pkM9RPuSPj2g82mAImLmfDc9izEW5pvQl9iplpxMuY/AAqDL0BJ3J/+JGYNDw7tJAS5mIjSBJYlwCXfpabJm073akDFDiICTcg8');

INSERT INTO "plans" VALUES ('pln_eb1e70b6394d8ebc4f85b284', 'syn_710b1b15d8028d7bd7843012', 'rev_12c7a2733489be9797ca0e09', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:17.721+00:00\",\"settled\":{\"server\":\"16434@1798906693.189041\",\"xid\":754}}","records":4}]', '{"counts":{"insert":4,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":4,"unverified":4,"more":false,"sourceSize":4}', '3ec34ab4cfe2ba5bdfa58f367b1b935fcc19a87c9eb2feb953a14eccc53e507d', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304417791, 1780308017791, NULL, NULL, 'AMzTMmNP0Ua/ENMstwuZUJEU/3mMACXni3qt3W7H/iIPXVx1fAh9ukrWANmJzVKF99PGTHqAa/GIl21f0BOTAMDkUWokRr1fFp7zBUt40MIHQeyx');

INSERT INTO "plans" VALUES ('pln_610238d331acd5c3d7bdcde3', 'syn_a7ef3ab5996dbfff17c4c66e', 'rev_863128cccac5dcd3cfd308d4', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:17.724+00:00\",\"settled\":{\"server\":\"16441@1798906693.189041\",\"xid\":754}}","records":4}]', '{"counts":{"insert":4,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":4,"unverified":4,"more":false,"sourceSize":4}', '17e626108dc276c821f305f34bc2f786380155e481de022db0391f878ee104e4', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304417862, 1780308017862, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304417920}', NULL, 'ALFEWKJFp8m3GIeK7+pTqf/6BxEhAOEKTZvqG2mQEsbNdabLvPOeJCmyAMjKv4hrZhkLrPMYZGAWd9L5O9/DAN9YPkwVQazcXGo42d4pOikmi1s3');

INSERT INTO "plans" VALUES ('pln_0a738905fdfcc94f80c06760', 'syn_1a0044e224a80af68633468e', 'rev_09e40ea5f42255cc9c2ad6fd', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:17.929+00:00\",\"settled\":{\"server\":\"16448@1798906693.189041\",\"xid\":756}}","records":1}]', '{"counts":{"insert":1,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":1,"unverified":1,"more":false,"sourceSize":1}', '91567c78d759b9385b5b4f09515f616236ef78107c29b655fd6d2a90cffa2e59', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304417997, 1780308017997, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304418053}', 'run_9f29f0a7e5e020473b21cbee', 'AFOnTzkK7TQn7cEilPqo6bBy358Z');

INSERT INTO "plans" VALUES ('pln_e4481a0e2f6a014e0ea57bb0', 'syn_1a0044e224a80af68633468e', 'rev_09e40ea5f42255cc9c2ad6fd', 'window', '[{"scope":"default","version":2,"from":"{\"floor\":\"2026-06-01T09:00:17.929+00:00\",\"settled\":{\"server\":\"16448@1798906693.189041\",\"xid\":756}}","to":"{\"floor\":\"2026-06-01T09:00:18.156+00:00\",\"settled\":{\"server\":\"16448@1798906693.189041\",\"xid\":758}}","records":2}]', '{"counts":{"insert":1,"update":1,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":2,"unverified":2,"more":false}', '2340ef148ad3380defdb7136f5b52da83347d8859011226a90c34dd61f619488', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304418188, 1780308018188, NULL, NULL, 'AVOnTzk1llsQRkXxWtKh0L3sLXFvAOeHLhCkjGGyuX65PIW/KOW31/i1');

INSERT INTO "plans" VALUES ('pln_db08553f17e6548a5f027f1d', 'syn_7c7ea19ed23bfa981a85365b', 'rev_83e6f671e6f849aae964a455', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:18.367+00:00\",\"settled\":{\"server\":\"16455@1798906693.189041\",\"xid\":760}}","records":30}]', '{"counts":{"insert":30,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":30,"unverified":0,"more":false,"sourceSize":30}', '3a77e6d0cd45abb372fd1e076dd7c90e88bf2cf59ce3a24e5b13d7981e15da55', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304419216, 1780308019216, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304419297}', 'run_dcf758aad3f26e98e83c64f3', 'AFadoTL2tJyLnyITJAbqzNVjjsBJAICfYmgePOyVouO2bDOgkJDAiKxBAFolbrn0fKuJ22VJq8unsv9isPhzAIf78EOc+YtvQHcOWroRx5zgTqEvAISECiAKilNbnl+SZWRKAconeOxTAG9Ql4jH4olyZ4Lu+qvogpI9zdZXAMoibHcE97ZRyjND7iWqTZ1TsVKLAJl4Z5N7kzuQa8TWSIulN1F98n2hAKE2oRrA0wFSeGC2+6wg/hs/GuFkAIDm4hEvfgUYcR59Cn2yLdWpZXHoAMeiaK7RDDmpkyRiTJnAsxH5/n72ABkL3viUpH2vH4q0hKT4LFEtDOihAI7lZ3se3hJYIcWtJs0eH0uX1wjLAOXw/dmpeTHNx5Wx95VRvf65dVxfAG1N3i/g/p2fvzLi68DOF7ibGfhsAK4fS45KZCA9MZbZw2FxcFguMkZfABuPHSllKuMkmmp7Guw8sMaegMHsAGaMtl28W1bvylcg1tss250ygu3UAObEqrKxoJYXnCkhtQMku29ZOg8AAIPgXvIEZRTEbsV1v7n5Yy5BaMKUAAHAYYeZBx4fPbLjo6bI7pYf7l0aANspg5/33hXmoLg7psZ0Fj6pvABhAOF/jTDR8BeMWXAMJombEohv7yo9APc0GbulhfTHEZgI626hMfY2sRjyAJ7stGE0nPWaQCdeV0bZOFoFCttvAHIQqyOeswMUpNrIDhrl8xyr8ChEAFOd547sRHuZHzszDw9B/4+0nbxlAPmzZy+sYLaNj6SFY5iOgZVrLO0sAE65YKkqjnONIcHL1vyRLFHePrKeAA3RFfiWtUPSip+jcKlp6H238tb2');

INSERT INTO "plans" VALUES ('pln_0ffd21f147e814df3995a47d', 'syn_ec8b1ac917a34452fbfb5071', 'rev_8b3759eff48543d797ae8e22', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:19.422+00:00\",\"settled\":{\"server\":\"16462@1798906693.189041\",\"xid\":762}}","records":20}]', '{"counts":{"insert":20,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":20,"unverified":20,"more":false,"sourceSize":20}', '574afcd38c24c838b6374bd63622e24ce7292b9cd56d8430eb3815edfdfc90dd', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304419506, 1780308019506, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304419576}', 'run_536f8670a47fde24c208bfd5', 'AI/tGEjY37xaPPZPVfb8QSJjWCWnAAFCbzQFBPcT9qW/yjrzBWPkfTOhAAd77MhpmC5WjOaeLvEo3MeOKaXYALgL1D6ddNE8h1NsaJjvndc/Ge40ANKnfkKY/9f+D3sGLop6Nv3OHKEJAAuI1OtniWZWPr4R0lAkcnbtayivALoZYPHzukmjo5quWEFInI0jDT1UAGI9e1LXoVm1UrBUEGArl6W2NofgAGHlFxY5U6tm4ZT3HyN0vDAPuCbBACIi0kxxvVdZjmpwRUNkTuvF84+FANnsWD0kqJNXDKKkhQtcnKSn4GY2AOb4dwd4OJaRuHkpBmAr9D0ae3HeABTkGJ1CHig8ChIpzv1Fm+R/WtIkAFgOU+i+7AV0+NorzRBdXs5IDF1TANp44qzUiXRkLV8m9sSE8NrEmPnqAFrN75QhRYKMaxW66K1zbiSRjTiSAEGmvWDI9zlR+qJql3BETEdNqp6lAN2NjsnIsF1pj3Kp0Js7znESyuwiAM8uD97I9ox1Ksw/MoadSadvuVGsANiQQ++Iw6VFQnI1Y0Gax0T8Hc5w');

INSERT INTO "plans" VALUES ('pln_e96cacd9dd167b431b9727fc', 'syn_748ec647e702c2e1c3ac8917', 'rev_3e8c0739eecf24c5bb95d91f', 'draft', '[{"scope":"default","version":null,"from":"{}","to":"{\"floor\":\"2026-06-01T09:00:19.585+00:00\",\"settled\":{\"server\":\"16469@1798906693.189041\",\"xid\":764}}","records":2}]', '{"counts":{"insert":2,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0},"records":2,"unverified":2,"more":false,"sourceSize":2}', '1a05ec499d71be44b9d7231e5ee98979093dba85d82d96a07d3c88ffed44267e', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304419671, 1780308019671, '{"approved":true,"by":{"kind":"person","id":"per_42b837b16778acc19d81eae5","name":"owner@example.test"},"at":1780304419737}', 'run_a5976b5a2f06de6f914fd22f', 'AB6oBFAta4tkT3tPuOjWmVgccRO2AGyV6hwxLEWqo0xo3kjtmom3JgJH');

INSERT INTO "runs" VALUES ('run_0ac7fa2e07449ccc64b97409', 'syn_6e43c6da23b5c0f2dbe91cae', NULL, 'awaiting_approval', '{"insert":0,"update":1,"delete":0,"unchanged":3,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304407308, 1780304407366, NULL, 'pln_3420ca75314dedb1e38d3cc4');

INSERT INTO "runs" VALUES ('run_1155a3b698f2332e0087982e', 'syn_412fb157a806f3757e122dbf', 'pln_e29f8d31d6d24f56e28e5073', 'succeeded', '{"insert":2,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304408432, 1780304408491, NULL, NULL);

INSERT INTO "runs" VALUES ('run_17ef758c2b3e62d362806d79', 'syn_c4edd5c948a82b8ec99cc15a', 'pln_27ced489a58d5688d7eb1c3f', 'succeeded', '{"insert":12,"update":0,"delete":0,"unchanged":0,"rejected":2,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304404632, 1780304406963, NULL, NULL);

INSERT INTO "runs" VALUES ('run_2a442a57436f15d28466201e', 'syn_80fd3cbf49d156f2d501673d', 'pln_d665e0b87a21f032b7df93aa', 'succeeded', '{"insert":2,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":2,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304404309, 1780304404412, NULL, NULL);

INSERT INTO "runs" VALUES ('run_3bd1cd608f68582f8345d8d0', 'syn_6e43c6da23b5c0f2dbe91cae', 'pln_20e4e6a9a01ba75f837e6275', 'succeeded', '{"insert":10,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304407239, 1780304407295, NULL, NULL);

INSERT INTO "runs" VALUES ('run_423fec830a1934fcab394005', 'syn_748ec647e702c2e1c3ac8917', NULL, 'running', '{"insert":0,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304419901, NULL, NULL, NULL);

INSERT INTO "runs" VALUES ('run_536f8670a47fde24c208bfd5', 'syn_ec8b1ac917a34452fbfb5071', 'pln_0ffd21f147e814df3995a47d', 'running', '{"insert":0,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304419888, NULL, NULL, NULL);

INSERT INTO "runs" VALUES ('run_5918effe7d2ef7d11f8f3017', 'syn_89f063a8d8f90a829e00a2ec', NULL, 'succeeded', '{"insert":0,"update":0,"delete":0,"unchanged":8,"rejected":1,"skipped":3,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304403117, 1780304403314, NULL, NULL);

INSERT INTO "runs" VALUES ('run_628a7b0796bac5c149a07ea4', 'syn_717bd5770787ae78af301807', 'pln_7418ad53239c584f19ab5fa0', 'succeeded', '{"insert":3,"update":0,"delete":0,"unchanged":0,"rejected":1,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304417673, 1780304417703, NULL, NULL);

INSERT INTO "runs" VALUES ('run_6b6579f033dca9a72e2867da', 'syn_89f063a8d8f90a829e00a2ec', 'pln_2126709eb25e173dc4d0e124', 'succeeded', '{"insert":11,"update":0,"delete":0,"unchanged":0,"rejected":1,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304401450, 1780304403080, NULL, NULL);

INSERT INTO "runs" VALUES ('run_787be1383b04ca8b41cf6d61', 'syn_5d8d7c954b870a3341d119f9', 'pln_d9ba97499011eca65027bc05', 'succeeded', '{"insert":6,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304407567, 1780304407623, NULL, NULL);

INSERT INTO "runs" VALUES ('run_7faa9b8d35c7ba906d631d09', 'syn_c4edd5c948a82b8ec99cc15a', NULL, 'succeeded', '{"insert":0,"update":2,"delete":0,"unchanged":9,"rejected":2,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304406982, 1780304407049, NULL, NULL);

INSERT INTO "runs" VALUES ('run_9eb75b22b1992ee425892868', 'syn_5d8d7c954b870a3341d119f9', NULL, 'succeeded', '{"insert":0,"update":0,"delete":1,"unchanged":4,"rejected":1,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304407635, 1780304407973, NULL, NULL);

INSERT INTO "runs" VALUES ('run_9f29f0a7e5e020473b21cbee', 'syn_1a0044e224a80af68633468e', 'pln_0a738905fdfcc94f80c06760', 'succeeded', '{"insert":1,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304418096, 1780304418149, NULL, NULL);

INSERT INTO "runs" VALUES ('run_a5976b5a2f06de6f914fd22f', 'syn_748ec647e702c2e1c3ac8917', 'pln_e96cacd9dd167b431b9727fc', 'succeeded', '{"insert":2,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304419782, 1780304419838, NULL, NULL);

INSERT INTO "runs" VALUES ('run_d0f0dceae24c3a4d3c7833fa', 'syn_412fb157a806f3757e122dbf', NULL, 'failed', '{"insert":0,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":2,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304408506, 1780304417535, '{"code":"provider_error","message":"Connection \"crm\": it is not available (HTTP 504).","next":"Try again shortly."}', NULL);

INSERT INTO "runs" VALUES ('run_dcf758aad3f26e98e83c64f3', 'syn_7c7ea19ed23bfa981a85365b', 'pln_db08553f17e6548a5f027f1d', 'running', '{"insert":0,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304419338, NULL, NULL, NULL);

INSERT INTO "runs" VALUES ('run_ef156b9ac0d36da15ac88022', 'syn_679ccfcf5ee0c8e9264fdf04', 'pln_31fc7fece375a5ee04ccb4f8', 'succeeded', '{"insert":3,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":1}', '{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"}', 1780304408171, 1780304408227, NULL, NULL);

INSERT INTO "syncs" VALUES ('syn_89f063a8d8f90a829e00a2ec', 'customers', 'lse_28ac2d77f3602131f5ebb137', '{"id":"rev_7e6989de3c1eed3580641757","definition":{"name":"customers","source":{"connection":"shop","stream":"customers","key":"id","cursorField":"updated_at"},"destination":{"connection":"brevo","stream":"contacts","matchOn":"email","options":{"listIds":[2]}},"mode":"mirror","mapping":{"email":"email","FIRSTNAME":"name","AGE":{"from":"age","as":"number"}},"schedule":"0 3 * * *"},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_2126709eb25e173dc4d0e124"}', NULL, 2, 1780369200000, NULL, NULL, 'run_5918effe7d2ef7d11f8f3017', 1780304403117, 0, 'healthy', 'healthy', 1780304401283);

INSERT INTO "syncs" VALUES ('syn_80fd3cbf49d156f2d501673d', 'newcomers', 'lse_446c3b6ca77f091edb455b40', '{"id":"rev_b38494140ba1386e14991520","definition":{"name":"newcomers","source":{"connection":"shop","stream":"newcomers","key":"id","cursorField":"updated_at"},"destination":{"connection":"brevo","stream":"contacts","matchOn":"email","options":{"listIds":[2]}},"mode":"insert_only","mapping":{"email":"email","FIRSTNAME":"name","AGE":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_d665e0b87a21f032b7df93aa"}', NULL, 1, NULL, NULL, NULL, 'run_2a442a57436f15d28466201e', 1780304403426, 0, 'healthy', 'healthy', 1780304403371);

INSERT INTO "syncs" VALUES ('syn_c4edd5c948a82b8ec99cc15a', 'members', 'lse_b0b335e95464abf248699a7a', '{"id":"rev_e0ccac415e5dd95d1f8c8966","definition":{"name":"members","source":{"connection":"shop","stream":"members","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_27ced489a58d5688d7eb1c3f"}', NULL, 2, NULL, NULL, NULL, 'run_7faa9b8d35c7ba906d631d09', 1780304406982, 0, 'healthy', 'healthy', 1780304404467);

INSERT INTO "syncs" VALUES ('syn_6e43c6da23b5c0f2dbe91cae', 'leavers', 'lse_6708a7735756db201bd6c067', '{"id":"rev_1cddecb2a864110e31ddaaaa","definition":{"name":"leavers","source":{"connection":"shop","stream":"leavers","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mode":"mirror","mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_20e4e6a9a01ba75f837e6275"}', NULL, 2, NULL, NULL, NULL, 'run_0ac7fa2e07449ccc64b97409', 1780304407308, 0, 'waiting', 'waiting', 1780304407092);

INSERT INTO "syncs" VALUES ('syn_5d8d7c954b870a3341d119f9', 'trials', 'lse_d65fbcc9f9291cfac9bff02a', '{"id":"rev_1e4d1aac0078a160fddc766c","definition":{"name":"trials","source":{"connection":"shop","stream":"trials","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mode":"mirror","mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_d9ba97499011eca65027bc05"}', NULL, 2, NULL, NULL, NULL, 'run_9eb75b22b1992ee425892868', 1780304407635, 0, 'healthy', 'healthy', 1780304407417);

INSERT INTO "syncs" VALUES ('syn_679ccfcf5ee0c8e9264fdf04', 'drifted', 'lse_2e00dd066d7cd262114a2fb0', '{"id":"rev_a695afb216a656e30bce21a4","definition":{"name":"drifted","source":{"connection":"shop","stream":"drifted","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}},"driftTolerance":0.5},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_31fc7fece375a5ee04ccb4f8"}', NULL, 1, NULL, NULL, NULL, 'run_ef156b9ac0d36da15ac88022', 1780304408053, 0, 'healthy', 'healthy', 1780304408017);

INSERT INTO "syncs" VALUES ('syn_412fb157a806f3757e122dbf', 'unanswered', 'lse_8cc2998fc2e9aaf848bc6ebf', '{"id":"rev_f53e3b749fa87285a4c767e6","definition":{"name":"unanswered","source":{"connection":"shop","stream":"unanswered","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mode":"mirror","mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_e29f8d31d6d24f56e28e5073"}', NULL, 2, NULL, NULL, NULL, 'run_d0f0dceae24c3a4d3c7833fa', 1780304408316, 1, 'failing', 'healthy', 1780304408279);

INSERT INTO "syncs" VALUES ('syn_717bd5770787ae78af301807', 'sheet', 'lse_a98c523b5e8017d6a1265361', '{"id":"rev_94c40d5bdaccb7d2b5009295","definition":{"name":"sheet","source":{"connection":"sheet","stream":"rows","key":"id"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","matchOn":"email","starts":{"default":"0:0"},"approvedPlan":"pln_7418ad53239c584f19ab5fa0"}', NULL, 1, NULL, NULL, NULL, 'run_628a7b0796bac5c149a07ea4', 1780304417610, 0, 'healthy', 'healthy', 1780304417583);

INSERT INTO "syncs" VALUES ('syn_710b1b15d8028d7bd7843012', 'pending', 'lse_48db9381dab08ccce2e1003a', NULL, '{"id":"rev_12c7a2733489be9797ca0e09","definition":{"name":"pending","source":{"connection":"shop","stream":"pending","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"}}', 0, NULL, NULL, NULL, NULL, NULL, 0, 'healthy', 'healthy', 1780304417755);

INSERT INTO "syncs" VALUES ('syn_a7ef3ab5996dbfff17c4c66e', 'approved', 'lse_aea1c095993c63b6c19542b8', NULL, '{"id":"rev_863128cccac5dcd3cfd308d4","definition":{"name":"approved","source":{"connection":"shop","stream":"approved","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}},"driftTolerance":0.5},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_610238d331acd5c3d7bdcde3"}', 0, NULL, NULL, NULL, NULL, NULL, 0, 'healthy', 'healthy', 1780304417829);

INSERT INTO "syncs" VALUES ('syn_1a0044e224a80af68633468e', 'ready', 'lse_68d76a38508764a1b9e00be9', '{"id":"rev_09e40ea5f42255cc9c2ad6fd","definition":{"name":"ready","source":{"connection":"shop","stream":"ready","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_0a738905fdfcc94f80c06760"}', NULL, 1, NULL, NULL, NULL, 'run_9f29f0a7e5e020473b21cbee', 1780304417997, 0, 'healthy', 'healthy', 1780304417957);

INSERT INTO "syncs" VALUES ('syn_7c7ea19ed23bfa981a85365b', 'imported', 'lse_1a85f2c355a74eed4c0d66c9', '{"id":"rev_83e6f671e6f849aae964a455","definition":{"name":"imported","source":{"connection":"shop","stream":"imported","key":"id","cursorField":"updated_at"},"destination":{"connection":"brevo","stream":"contacts","matchOn":"email","options":{"listIds":[2]}},"mapping":{"email":"email","FIRSTNAME":"name","AGE":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_db08553f17e6548a5f027f1d"}', NULL, 1, NULL, NULL, 'run_dcf758aad3f26e98e83c64f3', 'run_dcf758aad3f26e98e83c64f3', NULL, 0, 'healthy', 'healthy', 1780304418400);

INSERT INTO "syncs" VALUES ('syn_ec8b1ac917a34452fbfb5071', 'applying', 'lse_71f99ab3ce45b1e473f5bfcd', '{"id":"rev_8b3759eff48543d797ae8e22","definition":{"name":"applying","source":{"connection":"shop","stream":"applying","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_0ffd21f147e814df3995a47d"}', NULL, 1, NULL, NULL, 'run_536f8670a47fde24c208bfd5', 'run_536f8670a47fde24c208bfd5', NULL, 0, 'healthy', 'healthy', 1780304419461);

INSERT INTO "syncs" VALUES ('syn_748ec647e702c2e1c3ac8917', 'running', 'lse_28ca6d849d85f4929c9d95ff', '{"id":"rev_3e8c0739eecf24c5bb95d91f","definition":{"name":"running","source":{"connection":"shop","stream":"running","key":"id","cursorField":"updated_at"},"destination":{"connection":"crm","stream":"contacts","matchOn":"email"},"mode":"mirror","mapping":{"email":"email","name":"name","age":{"from":"age","as":"number"}}},"key":"id","cursorField":"updated_at","matchOn":"email","starts":{"default":"{}"},"approvedPlan":"pln_e96cacd9dd167b431b9727fc"}', NULL, 2, NULL, NULL, 'run_423fec830a1934fcab394005', 'run_423fec830a1934fcab394005', 1780304419671, 0, 'healthy', 'healthy', 1780304419626);

CREATE UNIQUE INDEX `invitations_hash_unique` ON `invitations` (`hash`);

CREATE UNIQUE INDEX `invitations_email_unique` ON `invitations` (`email`);

CREATE UNIQUE INDEX `passkeys_credential_id_unique` ON `passkeys` (`credential_id`);

CREATE UNIQUE INDEX `people_email_unique` ON `people` (`email`);

CREATE UNIQUE INDEX `sessions_token_unique` ON `sessions` (`token`);

CREATE UNIQUE INDEX `tokens_hash_unique` ON `tokens` (`hash`);

CREATE UNIQUE INDEX `tokens_grant_id_unique` ON `tokens` (`grant_id`);

CREATE INDEX `tokens_person` ON `tokens` (`person_id`);

CREATE UNIQUE INDEX `connections_name_unique` ON `connections` (`name`);

CREATE UNIQUE INDEX `proposals_id_unique` ON `proposals` (`id`);

CREATE UNIQUE INDEX `proposals_request` ON `proposals` (`request_key`) WHERE request_key is not null;

CREATE INDEX `proposals_queue` ON `proposals` (`status`,`connection_id`);

CREATE INDEX `proposals_sealed` ON `proposals` (`changed_at`) WHERE sealed_words is not null;

CREATE UNIQUE INDEX `cursors_scope` ON `cursors` (`sync_id`,`scope`);

CREATE INDEX `plans_sync` ON `plans` (`sync_id`,`created_at`);

CREATE INDEX `runs_sync` ON `runs` (`sync_id`,`started_at`);

CREATE UNIQUE INDEX `runs_plan` ON `runs` (`plan_id`) WHERE plan_id is not null;

CREATE UNIQUE INDEX `syncs_name_unique` ON `syncs` (`name`);

CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;

CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;

CREATE TRIGGER plans_decided_once BEFORE UPDATE OF decision ON plans WHEN OLD.decision IS NOT NULL BEGIN SELECT RAISE(ABORT, 'a plan is decided once'); END;

CREATE TRIGGER plans_spent_once BEFORE UPDATE OF run_id ON plans WHEN OLD.run_id IS NOT NULL BEGIN SELECT RAISE(ABORT, 'a plan starts one run'); END;

CREATE TRIGGER proposal_events_no_update BEFORE UPDATE ON proposal_events BEGIN SELECT RAISE(ABORT, 'decisions and outcomes are append-only'); END;

CREATE TRIGGER proposal_events_no_delete BEFORE DELETE ON proposal_events BEGIN SELECT RAISE(ABORT, 'decisions and outcomes are append-only'); END;

CREATE TRIGGER proposal_events_advance AFTER INSERT ON proposal_events BEGIN UPDATE proposals SET status = NEW.status, step = NEW.step, changed_at = NEW.at, decided_step = iif(NEW.digest IS NOT NULL, NEW.step, iif(NEW.status = 'pending', NULL, decided_step)) WHERE id = NEW.proposal_id; END;

CREATE TRIGGER proposals_keep BEFORE DELETE ON proposals BEGIN SELECT RAISE(ABORT, 'decisions and outcomes are append-only'); END;

CREATE TRIGGER people_keep_admin_role AFTER UPDATE OF role ON people WHEN NOT EXISTS (SELECT 1 FROM people WHERE role = 'admin') BEGIN SELECT RAISE(ABORT, 'the last admin stays'); END;

CREATE TRIGGER people_keep_admin AFTER DELETE ON people WHEN NOT EXISTS (SELECT 1 FROM people WHERE role = 'admin') BEGIN SELECT RAISE(ABORT, 'the last admin stays'); END;

CREATE TRIGGER proposal_events_no_replace BEFORE INSERT ON proposal_events WHEN EXISTS (SELECT 1 FROM proposal_events WHERE proposal_id = NEW.proposal_id AND step >= NEW.step) BEGIN SELECT RAISE(ABORT, 'decisions and outcomes are append-only'); END;

