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

INSERT INTO "state" VALUES (1, '{"seed":1254209682,"planKey":"yRn/oaHf3+tCLH1MHnedQLNBn43Pk1b2OKURh2Ixguc=","epoch":1,"nextOrdinal":14,"nextSequence":18,"resendBefore":0,"deletes":[],"lease":{"token":"33a700e4-0e69-4e75-9fa4-7e379fa1abb0","holder":"Local admin","expiresAt":1780305319850},"run":{"by":{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"},"plan":{"id":"pln_0ffd21f147e814df3995a47d","versions":[["default",null]],"reachesEnd":true,"windows":{"default":{"cursor":"{\"pass\":{\"next\":{\"floor\":\"2026-06-01T09:00:19.422+00:00\",\"settled\":{\"server\":\"16462@1798906693.189041\",\"xid\":765}},\"pastNulls\":true,\"after\":[\"2026-06-01T09:00:19.422Z\",\"2\"]}}","left":18}},"drifted":0},"counts":{"insert":4,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0},"total":20,"read":2,"finished":[],"failures":0,"waits":0,"crashes":0,"id":"run_536f8670a47fde24c208bfd5","revisionId":"rev_8b3759eff48543d797ae8e22","startedAt":1780304419888,"firstSequence":1,"begun":true,"progressAt":1780304419944},"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"applying\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_8b3759eff48543d797ae8e22","pass":{"startedAt":1780304419921,"ordinals":0,"scopesDone":[]}}');

INSERT INTO "flights" VALUES (1, 1, NULL, 1780304419929, '[[1,"applying-1@example.test",3273295175002003,0,1,"insert"],[2,"applying-2@example.test",1050793735314885,1,2,"insert"]]');

INSERT INTO "flights" VALUES (2, 1, NULL, 1780304419929, '[[3,"applying-3@example.test",793656591467666,2,3,"insert"],[4,"applying-4@example.test",6427410372639281,3,4,"insert"]]');

INSERT INTO "flights" VALUES (3, 0, NULL, 1780304419930, '[[5,"applying-5@example.test",2226175510377478,4,5,"insert"],[6,"applying-6@example.test",2882135219123659,5,6,"insert"]]');

INSERT INTO "flights" VALUES (4, 0, NULL, 1780304419930, '[[7,"applying-7@example.test",4959246121241677,6,7,"insert"],[8,"applying-8@example.test",4045982037053291,7,8,"insert"]]');

INSERT INTO "flights" VALUES (5, 0, NULL, 1780304419930, '[[9,"applying-9@example.test",1870769906619018,8,9,"insert"],[10,"applying-10@example.test",7313503915117772,9,10,"insert"]]');

INSERT INTO "flights" VALUES (6, 0, NULL, 1780304419930, '[[11,"applying-11@example.test",2138458749651016,10,11,"insert"],[12,"applying-12@example.test",7019650470023563,11,12,"insert"]]');

INSERT INTO "flights" VALUES (7, 0, NULL, 1780304419939, '[[13,"applying-13@example.test",3640130410957894,12,13,"insert"],[14,"applying-14@example.test",4798677997575345,13,14,"insert"]]');

INSERT INTO "flights" VALUES (8, 0, NULL, 1780304419944, '[[15,"applying-15@example.test",6923457155650896,14,15,"insert"],[16,"applying-16@example.test",1254811050017615,15,16,"insert"]]');

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

