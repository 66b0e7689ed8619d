-- A small shop's database. $scale sets its size.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT UNIQUE, profile TEXT, spent INTEGER DEFAULT 0);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer REFERENCES customers, amount INTEGER, day TEXT, note TEXT);
CREATE INDEX by_customer ON orders (customer, day);
CREATE TRIGGER total AFTER INSERT ON orders BEGIN
    UPDATE customers SET spent = spent + new.amount WHERE id = new.customer;
END;

INSERT INTO customers (id, name, profile)
SELECT value, printf('customer %05d', value * 7919 % 100003), json_object('tier', value % 5, 'tags', json_array(value % 7))
FROM generate_series(1, 2000 * $scale);
INSERT INTO orders (customer, amount, day, note)
SELECT 1 + value * 31 % (2000 * $scale), value * 17 % 500, date('2020-01-01', printf('+%d days', value % 900)),
       printf('item%d colour%d size%d', value % 97, value % 13, value % 5)
FROM generate_series(1, 20000 * $scale);

SELECT profile ->> 'tier' AS tier, count(*), sum(amount), round(avg(amount), 2)
FROM customers JOIN orders ON customer = customers.id GROUP BY tier;
SELECT max(running) FROM (SELECT sum(amount) OVER (PARTITION BY customer ORDER BY day, id) AS running FROM orders);
SELECT strftime('%Y', day) AS year, count(DISTINCT note) FROM orders WHERE note LIKE '%colour1%' GROUP BY year;
WITH RECURSIVE steps (n, count) AS (
    SELECT value, 0 FROM generate_series(1, 300 * $scale)
    UNION ALL SELECT iif(n % 2, 3 * n + 1, n / 2), count + 1 FROM steps WHERE n > 1
) SELECT max(count) FROM steps;

CREATE VIRTUAL TABLE notes USING fts5(note);
INSERT INTO notes SELECT note FROM orders;
SELECT count(*) FROM notes WHERE notes MATCH 'item1* AND colour3';

BEGIN;
DELETE FROM orders WHERE amount < 250;
ROLLBACK;
UPDATE orders SET note = upper(note) WHERE id % 3 = 0;
VACUUM;
PRAGMA integrity_check;
.mode json
SELECT name, spent FROM customers ORDER BY spent DESC, name LIMIT 3;
