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

INSERT INTO "state" VALUES (1, '{"seed":1133009299,"planKey":"6cgRZlgatPQw5ZMGKE31A23cb4t1ypQNxYipTXL/568=","epoch":0,"nextOrdinal":0,"nextSequence":1,"resendBefore":0,"deletes":[]}');

CREATE INDEX ledger_unsettled on ledger (state, key) where state <> 0;

CREATE INDEX ledger_doubted on ledger (key) where doubt <> 0;

