-- id is Shopify's, and total is in the currency's minor unit. There is no unique key, so a doubled effect would show.
CREATE TABLE orders (
    id       bigint NOT NULL,
    name     text NOT NULL,
    total    bigint NOT NULL,
    currency text NOT NULL
);

CREATE TABLE order_lines (
    order_id bigint NOT NULL,
    id       bigint NOT NULL,
    sku      text,
    quantity integer NOT NULL
);
