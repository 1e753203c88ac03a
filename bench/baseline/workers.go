package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// sqlWorker commits the effect and the job's completion together.
type sqlWorker struct {
	river.WorkerDefaults[noticeArgs]
	pool *pgxpool.Pool
}

func (w *sqlWorker) Work(ctx context.Context, job *river.Job[noticeArgs]) error {
	var event struct {
		Data struct {
			Object struct {
				ID       string `json:"id"`
				Customer string `json:"customer"`
				Amount   int64  `json:"amount_received"`
			} `json:"object"`
		} `json:"data"`
	}
	if err := json.Unmarshal([]byte(job.Args.Body), &event); err != nil {
		return err
	}
	payment := event.Data.Object
	return pgx.BeginFunc(ctx, w.pool, func(tx pgx.Tx) error {
		const credit = "INSERT INTO credits (payment, customer, amount) VALUES ($1, $2, $3)"
		if _, err := tx.Exec(ctx, credit, payment.ID, payment.Customer, payment.Amount); err != nil {
			return err
		}
		_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
		return err
	})
}

// httpWorker forwards the exact bytes, signed as Standard Webhooks.
type httpWorker struct {
	river.WorkerDefaults[noticeArgs]
	url    string
	secret []byte
	client *http.Client
}

func newHTTPWorker(url string, connections int) *httpWorker {
	return &httpWorker{
		url:    url,
		secret: []byte(os.Getenv("FORWARD_SECRET")),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}},
	}
}

func (w *httpWorker) Work(ctx context.Context, job *river.Job[noticeArgs]) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, strings.NewReader(job.Args.Body))
	if err != nil {
		return err
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, w.secret)
	mac.Write([]byte(job.Args.ID + "." + timestamp + "." + job.Args.Body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", job.Args.ID)
	request.Header.Set("Webhook-Id", job.Args.ID)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))

	response, err := w.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the destination answered %d", response.StatusCode)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
