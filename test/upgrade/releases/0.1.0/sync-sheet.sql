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

INSERT INTO "state" VALUES (1, '{"seed":679446626,"planKey":"dgDkHeP9LAXDpNTfbgJiZPBeqSCSrJuO4LpMPZv60Es=","epoch":1,"nextOrdinal":4,"nextSequence":5,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_1d77f28ebfdfa75c1ef904e4.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"rows\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_94c40d5bdaccb7d2b5009295","fullPassAt":1780304417687}');

INSERT INTO "ledger" VALUES (1, 'sheet-1@example.test', 8941360500424523, 0, 1, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (2, 'sheet-2@example.test', 6934957456292845, 1, 2, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (3, 'sheet-3@example.test', 7098271457487443, 3, 3, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES ('', NULL, 5919246751298403, 2, 4, 2, 0, 1, 'missing_key:id', '[]');

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

