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

INSERT INTO "state" VALUES (1, '{"seed":1281796201,"planKey":"9tMOJ55oVyT+Dom/vUMa/3UvDa4+NYTut5VSKilfhm0=","epoch":2,"nextOrdinal":14,"nextSequence":18,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"running\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_3e8c0739eecf24c5bb95d91f","fullPassAt":1780304419813,"lease":{"token":"44bee6cd-b8a6-4f00-a00d-d8eb1da653da","holder":"Local admin","expiresAt":1780305319901},"run":{"by":{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"},"full":true,"counts":{"insert":2,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0},"read":0,"finished":[],"failures":0,"waits":0,"crashes":0,"id":"run_423fec830a1934fcab394005","revisionId":"rev_3e8c0739eecf24c5bb95d91f","startedAt":1780304419901,"firstSequence":3,"begun":true,"total":20,"progressAt":1780304419958},"pass":{"startedAt":1780304419936,"ordinals":2,"scopesDone":[]}}');

INSERT INTO "ledger" VALUES (1, 'running-1@example.test', 3615227396599859, 0, 1, 0, 0, 0, NULL, NULL);

INSERT INTO "ledger" VALUES (2, 'running-2@example.test', 7935374477127829, 1, 2, 0, 0, 0, NULL, NULL);

INSERT INTO "flights" VALUES (1, 1, NULL, 1780304419949, '[[3,"running-3@example.test",2739830673618760,2,3,"insert"],[4,"running-4@example.test",1380500428451597,3,4,"insert"]]');

INSERT INTO "flights" VALUES (2, 0, NULL, 1780304419949, '[[5,"running-5@example.test",1958681873317138,4,5,"insert"],[6,"running-6@example.test",1213642737899203,5,6,"insert"]]');

INSERT INTO "flights" VALUES (3, 0, NULL, 1780304419949, '[[7,"running-7@example.test",1045692327044285,6,7,"insert"],[8,"running-8@example.test",4070232413579290,7,8,"insert"]]');

INSERT INTO "flights" VALUES (4, 0, NULL, 1780304419949, '[[9,"running-9@example.test",4337680021672003,8,9,"insert"],[10,"running-10@example.test",5818307050995707,9,10,"insert"]]');

INSERT INTO "flights" VALUES (5, 0, NULL, 1780304419949, '[[11,"running-11@example.test",1950079328384091,10,11,"insert"],[12,"running-12@example.test",1317009121123501,11,12,"insert"]]');

INSERT INTO "flights" VALUES (6, 0, NULL, 1780304419949, '[[13,"running-13@example.test",6615511565143525,12,13,"insert"],[14,"running-14@example.test",8085408360979561,13,14,"insert"]]');

INSERT INTO "flights" VALUES (7, 0, NULL, 1780304419958, '[[15,"running-15@example.test",6945394106074793,14,15,"insert"],[16,"running-16@example.test",645864924083347,15,16,"insert"]]');

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

