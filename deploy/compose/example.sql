-- The destination of the example config. Postgres runs this at its first start.
CREATE DATABASE example;
\connect example
CREATE TABLE credits (customer text, amount bigint NOT NULL);
