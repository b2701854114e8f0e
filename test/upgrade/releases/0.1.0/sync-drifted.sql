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

INSERT INTO "state" VALUES (1, '{"seed":1101302775,"planKey":"DEKmLTAEQaLfO2z3L5SVc87bnrrKnOuD338/NodNSlo=","epoch":1,"nextOrdinal":4,"nextSequence":5,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"drifted\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_a695afb216a656e30bce21a4","fullPassAt":1780304408199}');

INSERT INTO "ledger" VALUES (1, 'drifted-1@example.test', 8464523845355076, 1, 1, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (2, 'drifted-2@example.test', 6493168329001739, 0, 2, 1, 0, 1, NULL, '[]');

INSERT INTO "ledger" VALUES (3, 'drifted-3@example.test', 7543586949966124, 2, 3, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (4, 'drifted-4@example.test', 7025258770471797, 3, 4, 0, 0, 0, NULL, NULL);

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

