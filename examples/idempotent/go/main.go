// Command go is a destination that credits a customer once for each Idempotency-Key.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const schema = `
	CREATE TABLE IF NOT EXISTS idempotency_keys (key text PRIMARY KEY);
	CREATE TABLE IF NOT EXISTS credits (customer text NOT NULL, amount bigint NOT NULL CHECK (amount > 0))`

type credit struct {
	Customer string `json:"customer"`
	Amount   int64  `json:"amount"`
}

func creditOnce(ctx context.Context, db *pgxpool.Pool, key string, c credit) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		// A simultaneous copy waits here until the first has committed or rolled back.
		taken, err := tx.Exec(ctx, "INSERT INTO idempotency_keys VALUES ($1) ON CONFLICT DO NOTHING", key)
		if err != nil || taken.RowsAffected() == 0 {
			return err
		}
		_, err = tx.Exec(ctx, "INSERT INTO credits VALUES ($1, $2)", c.Customer, c.Amount)
		return err
	})
}

func main() {
	db, err := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
	if err == nil {
		_, err = db.Exec(context.Background(), schema)
	}
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("POST /credits", func(w http.ResponseWriter, r *http.Request) {
		var c credit
		key := r.Header.Get("Idempotency-Key")
		if key == "" || json.NewDecoder(r.Body).Decode(&c) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		if err := creditOnce(r.Context(), db, key, c); err != nil {
			log.Print(err)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "3000"), nil))
}
