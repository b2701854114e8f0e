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

INSERT INTO "state" VALUES (1, '{"seed":-549231749,"planKey":"zATXIVfCqxUfMmL3uajD2a5F+fndSeZXOaSX193J2dY=","epoch":1,"nextOrdinal":1,"nextSequence":2,"resendBefore":0,"deletes":[],"ledgerId":"[\"con_72c97c15430053ee68d5b600.1\",\"con_52222fdd1b4d7c28deddd842.1\",\"ready\",\"contacts\",\"id\",\"email\"]","revisionId":"rev_09e40ea5f42255cc9c2ad6fd","fullPassAt":1780304418126}');

INSERT INTO "ledger" VALUES (1, 'ready-1@example.test', 4795325920582698, 0, 1, 0, 0, 0, NULL, NULL);

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

