package plugins

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	parallelDownloads = 16
	attempts          = 3
	firstBackoff      = 200 * time.Millisecond
	// A transfer may take any time, as long as it moves.
	stallTimeout = time.Minute
)

var errStalled = fmt.Errorf("no data came for %s", stallTimeout)

// A client reads URLs and local files alike. What is missing is fs.ErrNotExist.
type client struct {
	http *http.Client
}

func newClient(getenv func(string) string, caBundle []byte) (*client, error) {
	transport := &http.Transport{
		Proxy:               proxyFrom(getenv),
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 20 * time.Second,
		MaxIdleConnsPerHost: parallelDownloads,
		IdleConnTimeout:     30 * time.Second,
		ForceAttemptHTTP2:   true,
	}
	if len(caBundle) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(caBundle) {
			return nil, refuse(InvalidRequest, "the CA bundle holds no PEM certificate")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	logins, err := parseLogins(getenv("JENKINS_UC_CREDENTIALS"))
	return &client{&http.Client{Transport: authenticating{transport, logins}}}, err
}

// parseLogins reads HOST[:PORT]:USER:PASSWORD, separated by commas.
func parseLogins(text string) (map[string]*url.Userinfo, error) {
	logins := map[string]*url.Userinfo{}
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		fields := strings.Split(strings.TrimSpace(entry), ":")
		if len(fields) < 3 {
			return nil, refuse(InvalidRequest, "JENKINS_UC_CREDENTIALS must read HOST[:PORT]:USER:PASSWORD, with commas between hosts")
		}
		host, fields := strings.ToLower(fields[0]), fields[1:]
		if _, err := strconv.ParseUint(fields[0], 10, 16); err == nil && len(fields) > 2 {
			host, fields = host+":"+fields[0], fields[1:]
		}
		logins[host] = url.UserPassword(fields[0], strings.Join(fields[1:], ":"))
	}
	return logins, nil
}

// authenticating adds a host's login to each request for it, and so to no redirect elsewhere.
type authenticating struct {
	next   http.RoundTripper
	logins map[string]*url.Userinfo
}

func (a authenticating) RoundTrip(request *http.Request) (*http.Response, error) {
	host, port := strings.ToLower(request.URL.Hostname()), request.URL.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[request.URL.Scheme]
	}
	for _, key := range []string{host + ":" + port, host} {
		if login, ok := a.logins[key]; ok {
			password, _ := login.Password()
			request = request.Clone(request.Context())
			request.SetBasicAuth(login.Username(), password)
			break
		}
	}
	return a.next.RoundTrip(request)
}

// A consumer takes a file's content and its size, or -1. It is called again after a broken transfer.
type consumer func(location string, content io.Reader, size int64) error

// readFirst reads the first of the locations that exists.
func (c *client) readFirst(ctx context.Context, locations []string, consume consumer) error {
	var first error
	for _, location := range locations {
		err := c.read(ctx, location, consume)
		// A bucket answers 403 for what it lacks, so that is no reason to stop looking either.
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, statusError(http.StatusForbidden)) {
			return err
		}
		if first == nil {
			first = err
		}
	}
	if first == nil {
		return fs.ErrNotExist
	}
	return first
}

func (c *client) read(ctx context.Context, location string, consume consumer) error {
	var err error
	for attempt := range attempts {
		if err = c.readOnce(ctx, location, consume); err == nil || isRefusal(err) {
			return err
		}
		if !isRemote(location) || !worthRetrying(err) || attempt == attempts-1 {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(firstBackoff << attempt):
		}
	}
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		err = fmt.Errorf("%w: add its authority to the CA bundle", err)
	}
	return fmt.Errorf("read %s: %w", redact(location), err)
}

func worthRetrying(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, errTooLarge) && !errors.Is(err, errNotMetadata)
}

func (c *client) readOnce(ctx context.Context, location string, consume consumer) error {
	if !isRemote(location) {
		file, err := os.Open(location)
		if err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
		return consume(location, file, -1)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()

	// These errors are unwrapped because they quote the URL, which may hold a secret.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("User-Agent", "majordomo")
	response, err := c.http.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statusError(response.StatusCode)
	}
	return consume(location, watched(response.Body, watchdog), response.ContentLength)
}

func watched(body io.Reader, watchdog *time.Timer) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		watchdog.Reset(stallTimeout)
		return body.Read(p)
	})
}

type statusError int

func (s statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
	if s == http.StatusUnauthorized || s == http.StatusForbidden {
		text += "; a login goes in JENKINS_UC_CREDENTIALS"
	}
	return text
}

func (s statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (s == http.StatusNotFound || s == http.StatusGone)
}
