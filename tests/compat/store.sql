-- A SQLite store as format 1 leaves it. Every later release must open it, whole. Never edit it.
CREATE TABLE ringflake_namespace (namespace VARCHAR(128) NOT NULL PRIMARY KEY, layout VARCHAR(512) NOT NULL, format INT NOT NULL);
INSERT INTO ringflake_namespace VALUES ('default', 'time:41,datacenter:5,worker:5,sequence:12', 1);
INSERT INTO ringflake_namespace VALUES ('items', 'time:39,sequence:8,machine:16,epoch=1409529600000,tick=10ms', 1);

CREATE TABLE ringflake_lease (namespace VARCHAR(128) NOT NULL, node BIGINT NOT NULL, token BIGINT, holder VARCHAR(128) NOT NULL, mark BIGINT NOT NULL, renewed BIGINT NOT NULL, expires BIGINT NOT NULL, PRIMARY KEY (namespace, node));
-- Released, with a mark in 2070.
INSERT INTO ringflake_lease VALUES ('default', 0, NULL, 'alpha (pid 100)', 3155760000000000, 1700000000000000, 1700000010000000);
-- Held until 2070.
INSERT INTO ringflake_lease VALUES ('default', 1, -42, 'beta (pid 200)', 1700000010000000, 1700000000000000, 3155760000000000);
-- Left by a crash.
INSERT INTO ringflake_lease VALUES ('items', 456, 7, 'gamma (pid 300)', 1700000010000000, 1700000000000000, 1700000010000000);

CREATE TABLE leaf_alloc (biz_tag VARCHAR(128) NOT NULL PRIMARY KEY, max_id BIGINT NOT NULL DEFAULT 1, step INT NOT NULL, description VARCHAR(256), update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP);
INSERT INTO leaf_alloc VALUES ('orders', 4001, 2000, NULL, '2023-11-14 22:13:20');
