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

INSERT INTO "state" VALUES (1, '{"seed":-133368144,"planKey":"Wdf357Vpr6FwsO2ZvkqfwqVGWB9CEWZCYSTDBmjNSdg=","epoch":2,"nextOrdinal":17,"nextSequence":19,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"members\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_e0ccac415e5dd95d1f8c8966","fullPassAt":1780304407011}');

INSERT INTO "ledger" VALUES (1, 'members-1@example.test', 3526525481328661, 0, 1, 0, -1780304406647, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (2, 'members-2@example.invalid', 6251977431708326, 15, 17, 2, 0, 1, 'refused', '[]');

INSERT INTO "ledger" VALUES (3, 'members-3@example.test', 5304305267253125, 1, 2, 2, 1780304407026, 1, 'keeps_failing', NULL);

INSERT INTO "ledger" VALUES (4, 'members-4@example.test', 7000256073639811, 2, 3, 3, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (5, 'members-5-new@example.test', 7285462454500880, 3, 18, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (6, 'members-6@example.test', 2550204814332781, 4, 5, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (7, 'members-7@example.test', 5676028448771464, 5, 6, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (8, 'members-8@example.test', 2998046145690978, 6, 7, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (9, 'members-9@example.test', 8125368796888309, 7, 8, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (10, 'members-10@example.test', 261744826193593, 8, 9, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (11, 'members-11@example.test', 3897896419892775, 9, 10, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (12, 'members-12@example.test', 6365999278367650, 10, 11, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (13, 'members-13@example.test', 8859199142428223, 11, 12, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (14, 'members-14@example.test', 6715074441169548, 14, 15, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES ('twin:members-5@example.test', 'members-5@example.test', 7285462454500880, 16, 18, 3, 0, 0, NULL, NULL);

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

