CREATE TABLE state (layout integer not null, value text not null);

CREATE TABLE ledger (
     key primary key, match text, digest integer not null, ordinal integer not null, sequence integer not null,
     state integer not null default 0, doubt integer not null default 0, fresh integer not null default 0,
     reason text, placed text
   ) without rowid;

CREATE TABLE flights (
     id integer primary key, delivered integer not null default 0, ticket text, sent_at integer not null, items text not null
   );

CREATE TABLE seen (part integer primary key, bits blob not null);

INSERT INTO "state" VALUES (1, '{"seed":770033303,"planKey":"T1wZ9YJysnBxHVFrvb90xsVrqoFNVYmdsADoNo/x7bY=","epoch":2,"nextOrdinal":6,"nextSequence":7,"resendBefore":0,"deletes":[[494529,1]],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"trials\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_1e4d1aac0078a160fddc766c","fullPassAt":1780304407660}');

INSERT INTO "ledger" VALUES (1, 'trials-1@example.test', 0, 0, 1, 2, 0, 0, 'delete_refused', NULL);

INSERT INTO "ledger" VALUES (2, 'trials-2@example.test', 5185907571745783, 1, 2, 5, 1780304407675, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (3, 'trials-3@example.test', 8160148171255481, 2, 3, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (4, 'trials-4@example.test', 4207888270077038, 3, 4, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (5, 'trials-5@example.test', 6415225452795352, 4, 5, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (6, 'trials-6@example.test', 319655547657846, 5, 6, 0, 0, 0, NULL, NULL);

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

