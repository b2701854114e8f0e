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

INSERT INTO "state" VALUES (1, '{"seed":-357438720,"planKey":"33jHVIKhwqHkZMxMupmDjlqetOtAJ6SsH26oh+uL2fs=","epoch":2,"nextOrdinal":4,"nextSequence":5,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"unanswered\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_f53e3b749fa87285a4c767e6","fullPassAt":1780304408465}');

INSERT INTO "ledger" VALUES (1, 'unanswered-1@example.test', 2898888324966226, 0, 1, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (2, 'unanswered-2@example.test', 6859365897165971, 1, 2, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (3, 'unanswered-3@example.test', 4432325759087723, 2, 3, 1, 1780304417262, 1, NULL, NULL);

INSERT INTO "ledger" VALUES (4, 'unanswered-4@example.test', 3233394354920297, 3, 4, 1, 1780304417522, 1, NULL, NULL);

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

