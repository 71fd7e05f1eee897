// Package controlplane runs agents as workloads of Control Plane (controlplane.com).
package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const (
	requestTimeout = 30 * time.Second
	attempts       = 4
	longestPause   = 30 * time.Second
	maxAnswer      = 64 << 20
	maxPages       = 10_000
	maxItems       = 100_000
)

// Endpoint is the API's address. Only the process chooses it: a pool cannot send a key elsewhere.
func Endpoint() string { return cmp.Or(os.Getenv("CPLN_ENDPOINT"), "https://api.cpln.io") }

// Client calls the API with one key.
type Client struct {
	endpoint, key string
	// Transport is used directly, so no redirect is followed.
	Transport http.RoundTripper
	// The service publishes no rates. Reads have a limit of their own, so they never delay an agent.
	reads, writes *rate.Limiter
}

var sharedTransport = func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	return transport
}()

// NewClient returns a client for the API at endpoint.
func NewClient(endpoint, key string) *Client {
	return &Client{
		endpoint:  strings.TrimRight(endpoint, "/"),
		key:       strings.TrimPrefix(strings.TrimSpace(key), "Bearer "),
		Transport: sharedTransport,
		reads:     rate.NewLimiter(40, 200),
		writes:    rate.NewLimiter(20, 200),
	}
}

func (c *Client) send(ctx context.Context, method, path string, body, answer any) error {
	limiter := c.writes
	if method == http.MethodGet || strings.HasSuffix(path, "/-query") {
		limiter = c.reads
	}
	if err := limiter.Wait(ctx); err != nil {
		return err
	}
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.endpoint+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return err
	}
	if len(content) > maxAnswer {
		return fmt.Errorf("the answer to %s %s is larger than %d MiB", method, path, maxAnswer>>20)
	}
	if response.StatusCode/100 != 2 {
		var failure struct{ Message string }
		_ = json.Unmarshal(content, &failure)
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return &apiError{response.StatusCode, method + " " + path, redact(failure.Message, c.key), time.Duration(seconds) * time.Second}
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(content, answer)
}

// retry repeats attempt while the service is overloaded, or the outcome is unknown.
func retry(ctx context.Context, attempt func(again bool) error) error {
	pause := 500 * time.Millisecond
	for try := 1; ; try, pause = try+1, pause*2 {
		err := attempt(try > 1)
		answer, answered := errors.AsType[*apiError](err)
		if err == nil || try == attempts || answered && !answer.passing() {
			return err
		}
		if answered {
			pause = max(pause, answer.retryAfter)
		}
		if pause > longestPause {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (c *Client) call(ctx context.Context, method, path string, body, answer any) error {
	return retry(ctx, func(bool) error { return c.send(ctx, method, path, body, answer) })
}

// find is a GET for which 404, and nothing else, means that there is no such thing.
func (c *Client) find(ctx context.Context, path string, answer any) (found bool, err error) {
	err = c.call(ctx, http.MethodGet, path, nil, answer)
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil, err
}

// list reads all pages of a collection or, with a query, of its result.
func list[T any](ctx context.Context, c *Client, path string, query *query) ([]T, error) {
	method, body := http.MethodGet, any(nil)
	if query != nil {
		method, body, path = http.MethodPost, query, path+"/-query"
	}
	var items []T
	for range maxPages {
		var page struct {
			Items []T
			Links []struct{ Rel, Href string }
		}
		if err := c.call(ctx, method, path, body, &page); err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		method, body, path = http.MethodGet, nil, ""
		for _, link := range page.Links {
			if link.Rel == "next" {
				path = strings.TrimPrefix(link.Href, c.endpoint)
			}
		}
		if path == "" {
			return items, nil
		}
		if len(items) > maxItems {
			break
		}
		if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
			return nil, errors.New("a list's next page is on another host, and the key is not sent there")
		}
	}
	return nil, fmt.Errorf("a list has more than %d pages or %d items", maxPages, maxItems)
}
