// Package jenkinsapi is a small client of Jenkins' REST API, for tests and the demo.
package jenkinsapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// Client calls one Jenkins. With no User it is anonymous.
type Client struct {
	URL string
	// Secret is a password or an API token.
	User, Secret string
	// Transport may be nil.
	Transport http.RoundTripper
}

// StatusError is an answer of 400 or above.
type StatusError struct {
	Request string
	Status  int
	Body    string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s: HTTP %d: %.300s", e.Request, e.Status, strings.TrimSpace(e.Body))
}

// Status returns the HTTP status of a refusal, 200 for no error, and 0 if Jenkins did not answer.
func Status(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	if err != nil {
		return 0
	}
	return http.StatusOK
}

// Get returns the body at a path, such as /job/a/1/consoleText. It follows no redirect.
func (c Client) Get(ctx context.Context, path string) (string, error) {
	body, _, err := c.send(ctx, c.session(), http.MethodGet, path, nil, "")
	return body, err
}

// GetJSON decodes the body at a path, such as /api/json.
func (c Client) GetJSON(ctx context.Context, path string, value any) error {
	body, err := c.Get(ctx, path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(body), value)
}

// Post sends a body with the crumb that a password needs, and returns the answer.
func (c Client) Post(ctx context.Context, path, contentType, body string) (string, http.Header, error) {
	session := c.session()
	header := http.Header{"Content-Type": {contentType}}
	crumb, _, err := c.send(ctx, session, http.MethodGet, "/crumbIssuer/api/json", nil, "")
	var issued struct{ CrumbRequestField, Crumb string }
	if err == nil && json.Unmarshal([]byte(crumb), &issued) == nil {
		header.Set(issued.CrumbRequestField, issued.Crumb)
	}
	return c.send(ctx, session, http.MethodPost, path, header, body)
}

// PostForm is Post for a form, which may be nil.
func (c Client) PostForm(ctx context.Context, path string, form url.Values) (string, http.Header, error) {
	return c.Post(ctx, path, "application/x-www-form-urlencoded", form.Encode())
}

// Script runs Groovy in the script console and returns what it printed, trimmed. The console reports
// an exception as text, not as an error.
func (c Client) Script(ctx context.Context, groovy string) (string, error) {
	output, _, err := c.PostForm(ctx, "/scriptText", url.Values{"script": {groovy}})
	return strings.TrimSpace(output), err
}

// session keeps cookies, since a crumb is valid only in the session that asked for it.
func (c Client) session() *http.Client {
	jar, _ := cookiejar.New(nil) // never fails
	return &http.Client{
		Transport:     c.Transport,
		Jar:           jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (c Client) send(ctx context.Context, session *http.Client, method, path string, header http.Header, body string) (string, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return "", nil, err
	}
	if header != nil {
		request.Header = header
	}
	if c.User != "" {
		request.SetBasicAuth(c.User, c.Secret)
	}
	response, err := session.Do(request)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = &StatusError{Request: method + " " + path, Status: response.StatusCode, Body: string(answer)}
	}
	return string(answer), response.Header, err
}
