package storage_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"majordomo/internal/backup/storage"
	"majordomo/test/objectstore"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantMessage(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q that is not fs.ErrNotExist", err, part)
	}
}

func connect(t *testing.T, settings storage.S3) storage.Storage {
	t.Helper()
	bucket, err := settings.Connect()
	must(t, err)
	return bucket
}

// fakeS3 serves over TLS, passing each request by inspect first.
func fakeS3(t *testing.T, inspect func(*http.Request)) storage.S3 {
	backend := s3mem.New()
	must(t, backend.CreateBucket("history"))
	handler := gofakes3.New(backend).Server()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inspect(r)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return storage.S3{
		Endpoint: server.URL, Bucket: "history", Prefix: "/ci/main/", AccessKeyID: "id\n", SecretAccessKey: "secret\r\n",
		CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	}
}

func TestDir(t *testing.T) {
	dir := storage.Dir(filepath.Join(t.TempDir(), "store"))
	_, err := dir.List(t.Context(), "log")
	wantMessage(t, err, "does not exist")
	_, err = dir.Open(t.Context(), "log/1")
	wantMessage(t, err, "does not exist")
	conforms(t, dir)
}

func TestFakeS3(t *testing.T) { conforms(t, connect(t, fakeS3(t, func(*http.Request) {}))) }

func TestRealS3(t *testing.T) {
	settings := objectstore.Start(t)
	conforms(t, connect(t, settings))

	noBucket, wrongKey := settings, settings
	noBucket.Bucket, wrongKey.SecretAccessKey = "absent", "wrong"
	_, err := connect(t, noBucket).List(t.Context(), "log")
	wantMessage(t, err, `the bucket "absent" does not exist`)
	_, err = connect(t, wrongKey).Open(t.Context(), "log/1")
	wantMessage(t, err, "check the credentials")
}

func conforms(t *testing.T, s storage.Storage) {
	ctx := t.Context()
	must(t, s.Prepare(ctx))
	must(t, s.Prepare(ctx))
	if _, err := s.Open(ctx, "data/large"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening a missing object: %v", err)
	}

	large := make([]byte, 11<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	must(t, storage.Put(ctx, s, "data/large", io.LimitReader(bytes.NewReader(large), 1<<30), storage.CreateOptions{}))
	must(t, storage.Put(ctx, s, "data/deeper/object", strings.NewReader("x"), storage.CreateOptions{}))
	aborted, err := s.Create(ctx, "data/aborted", storage.CreateOptions{})
	must(t, err)
	_, err = io.Copy(aborted, io.LimitReader(bytes.NewReader(large), 6<<20))
	must(t, err)
	aborted.Abort()
	body, err := s.Open(ctx, "data/large")
	must(t, err)
	defer body.Close()
	if got, err := io.ReadAll(body); err != nil || !bytes.Equal(got, large) {
		t.Errorf("read back %d bytes: %v", len(got), err)
	}
	if got, err := s.List(ctx, "data"); err != nil || !maps.Equal(got, map[string]int64{"large": 11 << 20}) {
		t.Errorf("listed %v: %v", got, err)
	}
	must(t, s.Delete(ctx, "data/large"))
	must(t, s.Delete(ctx, "data/large"))
	if got, err := s.List(ctx, "data"); err != nil || len(got) > 0 {
		t.Errorf("listed %v after deletion: %v", got, err)
	}

	var winners atomic.Int32
	var racers sync.WaitGroup
	for i := range 8 {
		racers.Go(func() {
			err := storage.Put(ctx, s, "log/1", strings.NewReader(fmt.Sprint(i)), storage.CreateOptions{IfAbsent: true})
			if err == nil {
				winners.Add(1)
			} else if !errors.Is(err, fs.ErrExist) {
				t.Errorf("losing a race: %v", err)
			}
		})
	}
	racers.Wait()
	if winners.Load() != 1 {
		t.Errorf("%d writers created the same name", winners.Load())
	}
}

func TestServerWithoutConditionalWritesIsRefused(t *testing.T) {
	settings := fakeS3(t, func(r *http.Request) { r.Header.Del("If-None-Match") })
	wantMessage(t, connect(t, settings).Prepare(t.Context()), "ignores If-None-Match")
}

func TestWorkloadIdentity(t *testing.T) {
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("WebIdentityToken") != "projected" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprint(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>id</AccessKeyId><SecretAccessKey>secret</SecretAccessKey><SessionToken>session</SessionToken>
			<Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`)
	}))
	defer sts.Close()
	token := filepath.Join(t.TempDir(), "token")
	t.Setenv("AWS_ENDPOINT_URL_STS", sts.URL)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	var session atomic.Value
	settings := fakeS3(t, func(r *http.Request) { session.Store(r.Header.Get("X-Amz-Security-Token")) })
	settings.AccessKeyID, settings.SecretAccessKey = "", ""
	bucket := connect(t, settings)

	_, err := bucket.Open(t.Context(), "log/1")
	wantMessage(t, err, token)
	must(t, os.WriteFile(token, []byte("projected"), 0o600))
	must(t, bucket.Prepare(t.Context()))
	if session.Load() != "session" {
		t.Errorf("requests carried the session token %q", session.Load())
	}
}

func TestBadSettings(t *testing.T) {
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "")
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "")
	for message, change := range map[string]func(*storage.S3){
		"with no path":       func(s *storage.S3) { s.Endpoint += "/history" },
		`bucket "a/b"`:       func(s *storage.S3) { s.Bucket = "a/b" },
		"got only one":       func(s *storage.S3) { s.SecretAccessKey = "" },
		"no S3 credentials":  func(s *storage.S3) { s.AccessKeyID, s.SecretAccessKey = "", "" },
		"no PEM certificate": func(s *storage.S3) { s.CABundle = []byte("text") },
	} {
		settings := storage.S3{Endpoint: "http://127.0.0.1", Bucket: "history", AccessKeyID: "id", SecretAccessKey: "secret"}
		change(&settings)
		_, err := settings.Connect()
		wantMessage(t, err, message)
	}
}
