package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

const (
	maxBody   = 32 << 20
	tolerance = 5 * time.Minute
)

type receiver struct {
	client *river.Client[pgx.Tx]
	secret []byte
}

func (h receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, answer := h.accept(w, r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, answer)
}

func (h receiver) accept(w http.ResponseWriter, r *http.Request) (status int, answer string) {
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, maxBody)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		return http.StatusRequestEntityTooLarge, `{"error":"too_large"}`
	}
	if !h.genuine(r.Header.Get("Stripe-Signature"), body.Bytes()) {
		return http.StatusUnauthorized, `{"error":"bad_signature"}`
	}
	var event struct {
		ID string `json:"id"`
	}
	if err := json.Unmarshal(body.Bytes(), &event); err != nil {
		return http.StatusBadRequest, `{"error":"unreadable"}`
	}
	inserted, err := h.client.Insert(r.Context(), noticeArgs{ID: event.ID, Body: body.String()}, nil)
	switch {
	case err != nil:
		log.Print(err)
		return http.StatusServiceUnavailable, `{"error":"unavailable"}`
	case inserted.UniqueSkippedAsDuplicate:
		return http.StatusAccepted, `{"status":"duplicate"}`
	default:
		return http.StatusAccepted, `{"status":"accepted"}`
	}
}

func (h receiver) genuine(header string, body []byte) bool {
	timestamp, signature, _ := strings.Cut(strings.TrimPrefix(header, "t="), ",v1=")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > tolerance {
		return false
	}
	mac := hmac.New(sha256.New, h.secret)
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	given, err := hex.DecodeString(signature)
	return err == nil && hmac.Equal(given, mac.Sum(nil))
}
