-- Triggers, foreign keys, upserts, JSON, dates and window functions.
PRAGMA foreign_keys = ON;
CREATE TABLE account(name TEXT PRIMARY KEY COLLATE NOCASE, balance REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE entry(name TEXT REFERENCES account, day TEXT, detail TEXT CHECK (json_valid(detail)));
CREATE TRIGGER post BEFORE INSERT ON entry BEGIN
  INSERT INTO account VALUES (new.name, new.detail ->> 'amount')
    ON CONFLICT DO UPDATE SET balance = balance + excluded.balance;
END;
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 65000)
INSERT INTO entry
  SELECT 'acct' || (i * 31 % 499), date('2020-01-01', (i % 1500) || ' days'),
         json_object('amount', i % 1000 / 4.0, 'tags', json_array(i % 3, i % 11, hex(i % 7)))
  FROM n;
SELECT sum(running), max(place) FROM (
  SELECT total(detail ->> 'amount') OVER (PARTITION BY name ORDER BY day ROWS 5 PRECEDING) running,
         rank() OVER (ORDER BY strftime('%W', day)) place
  FROM entry);
SELECT count(*), length(group_concat(DISTINCT value)) FROM entry, json_each(detail, '$.tags');
SELECT round(avg(balance), 2) FROM account WHERE name GLOB '*[1-5]' OR name IN (SELECT upper(name) FROM entry);
