package plugins_test

import (
	"bytes"
	"crypto/sha1"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"majordomo/internal/plugins"
	"majordomo/test/updatecenter"
)

// replace answers the requests whose path ends in suffix.
func (s *site) replace(suffix string, handler http.HandlerFunc) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		matches := strings.HasSuffix(r.URL.Path, suffix)
		if matches {
			handler(w, r)
		}
		return matches
	})
}

func send(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

func TestBadMetadata(t *testing.T) {
	s := newSite(t, "a:1", "a:2")
	tier, history := s.Metadata("update-center.json", ""), s.Metadata("plugin-versions.json", "")
	for name, c := range map[string]struct {
		file    string
		handler http.HandlerFunc
		reason  plugins.Reason
		phrase  string
	}{
		"edited":            {"update-center.json", send(bytes.ReplaceAll(tier, []byte("2.400"), []byte("2.401"))), plugins.BadSignature, "changed after it was signed"},
		"edited index":      {"plugin-versions.json", send(bytes.ReplaceAll(history, []byte("2.400"), []byte("2.401"))), plugins.BadSignature, "changed after it was signed"},
		"added to":          {"update-center.json", send(bytes.Replace(tier, []byte(`,"updateCenterVersion"`), []byte(`,"plugins":{"x":{}},"updateCenterVersion"`), 1)), plugins.BadSignature, "changed"},
		"unsigned":          {"update-center.json", send([]byte(`{"plugins":{}}`)), plugins.BadSignature, "no SHA-512 signature"},
		"the index instead": {"update-center.json", send(history), outage, "neither warnings nor a core"},
		"cut short":         {"update-center.json", send(tier[:len(tier)/2]), outage, "cut short"},
		"empty":             {"update-center.json", send(nil), outage, "not update-centre metadata"},
		"a login page":      {"update-center.json", send([]byte("<html>Sign in</html>")), outage, "not update-centre metadata"},
		"other JSON":        {"update-center.json", send([]byte(`{"error":"x"}`)), outage, "not update-centre metadata"},
		"too deep":          {"update-center.json", send([]byte(`{"plugins":{"a":` + strings.Repeat("[", 20000))), outage, "depth"},
		"one huge entry":    {"plugin-versions.json", send([]byte(`{"plugins":{"a":"` + strings.Repeat("x", 18<<20))), outage, "limit of 16 MiB"},
		"huge names":        {"plugin-versions.json", send([]byte(`{"plugins":{` + strings.Repeat(`"`+strings.Repeat("x", 1<<20)+`":0,`, 17))), outage, "list of names is larger"},
		"huge signature":    {"update-center.json", send([]byte(`{"plugins":{},"signature":"` + strings.Repeat("x", 1<<20) + `"}`)), plugins.BadSignature, "limit of 1 MiB"},
		"announced as huge": {"update-center.json", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(1<<30))
		}, outage, "limit of 32 MiB"},
		"missing": {"update-center.json", http.NotFound, outage, "404"},
	} {
		t.Run(name, func(t *testing.T) {
			s.replace(c.file, c.handler)
			checkError(t, s.failure(ask(t, "a:1")), c.reason, c.file, c.phrase)
		})
	}
}

func TestTrustInTheSigner(t *testing.T) {
	s := newSite(t, "a:1")
	tier := s.Metadata("update-center.json", "")
	var indented bytes.Buffer
	if err := json.Indent(&indented, tier[bytes.IndexByte(tier, '{'):len(tier)-2], "", "  "); err != nil {
		t.Fatal(err)
	}
	s.replace("update-center.json", send(indented.Bytes()))
	s.env[plugins.RootCAVariable] = write(t, t.TempDir()+"/root.pem", updatecenter.RootPEM())
	s.expect(ask(t, "a"), "a:1")

	delete(s.env, plugins.RootCAVariable)
	checkError(t, s.failure(ask(t, "a")), plugins.BadSignature, "not trusted", plugins.RootCAVariable)
	s.env[plugins.SkipSignatureVariable] = "true"
	s.expect(ask(t, "a"), "a:1")
}

func TestBadDownloads(t *testing.T) {
	s := newSite(t, "a:1")
	archive := release("a:1").Archive()
	s.replace("a.hpi", send(archive[:len(archive)/2]))
	checkError(t, s.failure(ask(t, "a")), plugins.BadChecksum, "/download/plugins/a/1/a.hpi")
	checkError(t, s.failure(ask(t, "a::"+s.URL+"/a.hpi")), plugins.BadArchive, "not a whole plugin archive")

	s.replace("a.hpi", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", fmt.Sprint(2<<30)) })
	checkError(t, s.failure(ask(t, "a")), plugins.BadArchive, "limit of 1024 MiB")
	s.replace("a.hpi", http.NotFound)
	checkError(t, s.failure(ask(t, "a")), outage, "404")

	var tries atomic.Int32
	s.replace("a.hpi", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(archive)))
		_, _ = w.Write(archive[:len(archive)/max(1, 3-int(tries.Add(1)))])
	})
	s.expect(ask(t, "a"), "a:1")
	if tries.Load() != 2 {
		t.Errorf("a broken transfer took %d tries, want 2", tries.Load())
	}
	s.SetDown(true)
	checkError(t, s.failure(ask(t, "a")), outage, "503")
}

func TestDownloadLocations(t *testing.T) {
	for path, variables := range map[string]map[string]string{
		"/download/plugins/a/1/a.hpi": nil,
		"/mirror/plugins/a/1/a.hpi":   nil,
		"/base/plugins/a/1/a.hpi":     {"JENKINS_UC_DOWNLOAD": "/base/"},
		"/wins/a/1/a.hpi":             {"JENKINS_UC_DOWNLOAD": "/base", "JENKINS_UC_DOWNLOAD_URL": "/wins"},
	} {
		s := newSite(t, "a:1")
		for name, value := range variables {
			s.env[name] = strings.TrimSuffix(s.URL, "/mirror/jenkins") + value
		}
		s.replace(".hpi", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != path {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write(release("a:1").Archive())
		})
		s.expect(ask(t, "a"), "a:1")
	}
}

func TestProxies(t *testing.T) {
	s := newSite(t, "a:1", "a:2")
	target, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	var proxied atomic.Int32
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		if proxied.Add(1); r.In.URL.Host != "mirror.test" {
			t.Errorf("another host was asked for: %s", r.In.URL)
		}
		r.Out.URL.Host = target.Host
	}})
	defer proxy.Close()
	_, port, _ := strings.Cut(proxy.Listener.Addr().String(), ":")
	s.env["JENKINS_UC"] = "http://mirror.test" + target.Path
	for name, value := range map[string]string{
		"http_proxy": proxy.URL,
		"JAVA_OPTS":  `-Xmx1g -Dhttp.proxyHost=127.0.0.1 "-Dhttp.proxyPort=` + port + `" -Dhttp.nonProxyHosts='*.svc|localhost'`,
	} {
		s.env[name], s.options.CacheDir = value, t.TempDir()
		s.expect(ask(t, "a:1"), "a:1")
		delete(s.env, name)
	}
	if proxied.Load() != 6 {
		t.Errorf("%d requests went through the proxy, want two lists and an archive, twice", proxied.Load())
	}
}

func TestPrivateAuthorityAndLogin(t *testing.T) {
	s := newSite(t, "a:1")
	elsewhere := newSite(t, "a:1")
	elsewhere.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("the login followed a redirect")
		}
		return false
	})
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case user != "me" || password != "pass:word":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, ".hpi"):
			http.Redirect(w, r, elsewhere.URL+"/download/plugins/a/1/a.hpi", http.StatusFound)
		default:
			s.ServeHTTP(w, r)
		}
	}))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	s.env["JENKINS_UC"] = secure.URL + "/mirror/jenkins/update-center.json"

	checkError(t, s.failure(ask(t, "a")), outage, "CA bundle")
	s.options.CABundle = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	checkError(t, s.failure(ask(t, "a")), outage, "JENKINS_UC_CREDENTIALS")
	s.env["JENKINS_UC_CREDENTIALS"] = "other.test:a:b," + secure.Listener.Addr().String() + ":me:pass:word"
	s.expect(ask(t, "a"), "a:1")

	s.env["JENKINS_UC"] = "https://me:hush@mirror.test/path"
	if site := s.installer().Site(); site != "https://mirror.test/path/" {
		t.Errorf("the site is %s", site)
	}
}

func TestAnUpdateCentreWithOnlySHA1(t *testing.T) {
	s := newSite(t, "a:1")
	sum := sha1.Sum(release("a:1").Archive())
	listed := func(sum []byte) http.HandlerFunc {
		return send(updatecenter.Sign(map[string]any{"warnings": []any{}, "plugins": map[string]any{"a": map[string]any{"version": "1", "requiredCore": "2.400", "sha1": sum}}}))
	}
	s.replace("update-center.json", listed(sum[:]))
	checkError(t, s.failure(ask(t, "a")), plugins.BadChecksum, "JENKINS_UC_HASH_FUNCTION")
	s.env["JENKINS_UC_HASH_FUNCTION"] = "SHA1"
	s.expect(ask(t, "a"), "a:1")
	s.replace("update-center.json", listed(make([]byte, sha1.Size)))
	checkError(t, s.failure(ask(t, "a")), plugins.BadChecksum, "SHA-1")
}

func TestAnUnindexedPinMustMatchItsManifest(t *testing.T) {
	s := newSite(t, "a:1", "a:2")
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".hpi") {
			_, _ = w.Write(release("a:0.9").Archive())
			return true
		}
		if strings.HasSuffix(r.URL.Path, "plugin-versions.json") {
			w.WriteHeader(http.StatusForbidden)
			return true
		}
		return false
	})
	checkError(t, s.failure(ask(t, "a:1")), plugins.BadArchive, "a:1", "holds version 0.9")
	s.expect(ask(t, "a:0.9"), "a:0.9")
}
