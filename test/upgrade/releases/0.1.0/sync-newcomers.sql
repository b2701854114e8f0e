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

INSERT INTO "state" VALUES (1, '{"seed":-58692405,"planKey":"Jqp+A07/R4UwF2UsmYDi8pFBYnBkDkCDu5uObfPJjXc=","epoch":1,"nextOrdinal":4,"nextSequence":5,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_ff271d01f8f40287c5761943.1\",\"newcomers\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_b38494140ba1386e14991520","fullPassAt":1780304404343}');

INSERT INTO "ledger" VALUES (1, 'newcomers-1@example.test', 0, 0, 1, 0, 0, 1, 'left_alone', NULL);

INSERT INTO "ledger" VALUES (2, 'newcomers-2@example.test', 0, 1, 2, 0, 0, 1, 'left_alone', NULL);

INSERT INTO "ledger" VALUES (3, 'newcomers-3@example.test', 1029183970811542, 2, 3, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (4, 'newcomers-4@example.test', 763431054894872, 3, 4, 0, 0, 0, NULL, NULL);

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

