CREATE TABLE customers(id INT PRIMARY KEY, name VARCHAR(40), region INT);
CREATE TABLE orders(id INT PRIMARY KEY, customer INT REFERENCES customers, amount DECIMAL(10, 2), placed DATE);
INSERT INTO customers SELECT x, 'customer ' || x, MOD(x, 7) FROM SYSTEM_RANGE(1, 500);
INSERT INTO orders SELECT x, MOD(x * 31, 500) + 1, MOD(x * 7919, 100000) / 100.0, DATEADD(DAY, MOD(x, 365), DATE '2020-01-01') FROM SYSTEM_RANGE(1, 20000);
CREATE INDEX by_date ON orders(placed);
UPDATE orders SET amount = amount * 2 WHERE MOD(id, 3) = 0;
DELETE FROM orders WHERE MOD(id, 11) = 0;
SELECT region, COUNT(*), SUM(amount), MAX(placed) FROM orders JOIN customers ON customer = customers.id GROUP BY region ORDER BY region;
SELECT name, total, RANK() OVER (ORDER BY total DESC) FROM (SELECT customer, SUM(amount) total FROM orders GROUP BY customer) JOIN customers ON customer = id ORDER BY total DESC, name LIMIT 10;
