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

INSERT INTO "state" VALUES (1, '{"seed":1380736979,"planKey":"WoWewtk7MvUHglFEu6uhVHD2Pel0TGhTQwV1s0GcEkI=","epoch":2,"nextOrdinal":12,"nextSequence":14,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_ff271d01f8f40287c5761943.1\",\"customers\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_7e6989de3c1eed3580641757","fullPassAt":1780304403255}');

INSERT INTO "ledger" VALUES (1, 'customers-1@example.test', 7394544034685984, 1, 1, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (2, NULL, 1078355102331201, 0, 12, 2, 0, 1, 'invalid_number:AGE', '[]');

INSERT INTO "ledger" VALUES (4, 'customers-4@example.test', 6855759533867108, 3, 3, 6, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (5, 'customers-5@example.test', 1116215956300759, 4, 4, 6, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (6, 'customers-6@example.test', 2346561447702805, 5, 5, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (7, 'customers-7@example.test', 4697653159794417, 6, 6, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (8, 'customers-8@example.test', 5931936378779288, 7, 7, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (9, 'customers-9@example.test', 7366581649624309, 8, 8, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (10, 'customers-10@example.test', 5479590457067386, 9, 9, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (11, 'customers-11@example.test', 4281187054277340, 10, 10, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (12, 'customers-12@example.test', 6441349158706467, 11, 11, 0, 0, 0, NULL, NULL);

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

