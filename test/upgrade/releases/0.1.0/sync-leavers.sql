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

INSERT INTO "state" VALUES (1, '{"seed":-1839581591,"planKey":"QHXDJbuvG9GN+Syp+vei3D/ffEAWYTQk+NbILOAWxNc=","epoch":2,"nextOrdinal":11,"nextSequence":12,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"leavers\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_1cddecb2a864110e31ddaaaa","fullPassAt":1780304407335}');

INSERT INTO "ledger" VALUES (1, 'leavers-1@example.test', 2266237510239237, 0, 1, 4, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (2, 'leavers-2@example.test', 3850549625088535, 1, 2, 4, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (3, 'leavers-3@example.test', 30192025122457, 2, 3, 4, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (4, 'leavers-4@example.test', 6402048824476451, 3, 4, 4, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (5, 'leavers-5@example.test', 4809171134505983, 4, 5, 4, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (6, 'leavers-6@example.test', 4352261555435795, 5, 6, 4, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (7, 'leavers-7-new@example.test', 6200695908865136, 6, 11, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (8, 'leavers-8@example.test', 7493246551524664, 7, 8, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (9, 'leavers-9@example.test', 6930573609746509, 8, 9, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (10, 'leavers-10@example.test', 64243956982439, 9, 10, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES ('twin:leavers-7@example.test', 'leavers-7@example.test', 6200695908865136, 10, 11, 4, 0, 0, NULL, NULL);

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

