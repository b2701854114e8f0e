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

INSERT INTO "state" VALUES (1, '{"seed":-1965223905,"planKey":"a89tJJHY3Q767/xTfLGD+/vsHu+4zkQsvMQevEiCxXA=","epoch":1,"nextOrdinal":30,"nextSequence":31,"resendBefore":0,"deletes":[],"lease":{"token":"1f776b26-0099-4851-8d85-c39777ce918a","holder":"Local admin","expiresAt":1780305320398},"run":{"by":{"kind":"token","id":"tok_575f49d7860662955193e763","name":"Local admin","client":"HTTP API"},"plan":{"id":"pln_db08553f17e6548a5f027f1d","versions":[["default",null]],"reachesEnd":true,"windows":{"default":{"cursor":"{}","left":30}},"drifted":0},"counts":{"insert":0,"update":0,"delete":0,"unchanged":0,"rejected":0,"skipped":0,"failed":0,"deferred":0},"total":30,"read":0,"finished":[],"failures":0,"waits":1,"crashes":0,"id":"run_dcf758aad3f26e98e83c64f3","revisionId":"rev_83e6f671e6f849aae964a455","startedAt":1780304419338,"firstSequence":1,"begun":true,"ahead":{"scope":"default","cursor":"{\"floor\":\"2026-06-01T09:00:18.367+00:00\",\"settled\":{\"server\":\"16455@1798906693.189041\",\"xid\":760}}","done":true,"read":30,"unchanged":0},"wait":{"reason":"the provider to finish an import","until":1780304420398}},"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_ff271d01f8f40287c5761943.1\",\"imported\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_83e6f671e6f849aae964a455","pass":{"startedAt":1780304419374,"ordinals":0,"scopesDone":[]}}');

INSERT INTO "flights" VALUES (1, 0, '{"startedAt":1780304419387,"imports":[{"processId":1}],"settled":[]}', 1780304419384, '[[1,"imported-1@example.test",4430415680444884,0,1,"insert"],[2,"imported-2@example.test",6709993497867045,1,2,"insert"],[3,"imported-3@example.test",3776198985413398,2,3,"insert"],[4,"imported-4@example.test",5545460474114690,3,4,"insert"],[5,"imported-5@example.test",8535799589871558,4,5,"insert"],[6,"imported-6@example.test",8891698131498344,5,6,"insert"],[7,"imported-7@example.test",4365647894442018,6,7,"insert"],[8,"imported-8@example.test",6291639141772387,7,8,"insert"],[9,"imported-9@example.test",8196607815137049,8,9,"insert"],[10,"imported-10@example.test",4527666641245631,9,10,"insert"],[11,"imported-11@example.test",4909422432819191,10,11,"insert"],[12,"imported-12@example.test",1591040652465559,11,12,"insert"],[13,"imported-13@example.test",7878868090305402,12,13,"insert"],[14,"imported-14@example.test",3339254514545113,13,14,"insert"],[15,"imported-15@example.test",8699366175891785,14,15,"insert"],[16,"imported-16@example.test",6326720082295850,15,16,"insert"],[17,"imported-17@example.test",3062474551157424,16,17,"insert"],[18,"imported-18@example.test",6580032205263043,17,18,"insert"],[19,"imported-19@example.test",5609975423543539,18,19,"insert"],[20,"imported-20@example.test",3968437148814735,19,20,"insert"],[21,"imported-21@example.test",2494098443715718,20,21,"insert"],[22,"imported-22@example.test",3787006778569842,21,22,"insert"],[23,"imported-23@example.test",4086213354266120,22,23,"insert"],[24,"imported-24@example.test",313536194516298,23,24,"insert"],[25,"imported-25@example.test",1011272472841740,24,25,"insert"],[26,"imported-26@example.test",4303730919918529,25,26,"insert"],[27,"imported-27@example.test",3238315883862600,26,27,"insert"],[28,"imported-28@example.test",8667816625859673,27,28,"insert"],[29,"imported-29@example.test",7788846002428794,28,29,"insert"],[30,"imported-30@example.test",3942257784376909,29,30,"insert"]]');

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

