package notify

import (
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"majordomo/api/v1alpha2"
	"majordomo/test/machine"
)

// mailpit runs a real mail server on loopback, and returns an entry for it, its authority and its web address.
func mailpit(f *fixture, flags ...string) (settings *v1alpha2.SMTP, ca, web string) {
	donor := httptest.NewTLSServer(nil) // its certificate is for 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		f.Fatal(err)
	}
	dir, smtp, web := f.TempDir(), freeAddress(f.T), freeAddress(f.T)
	ca = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}))
	for name, text := range map[string]string{"cert": ca, "key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), "users": "ci:" + hush} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			f.Fatal(err)
		}
	}
	server := exec.CommandContext(f.Context(), machine.Tool(f.T, "mailpit"), append(flags,
		"--smtp="+smtp, "--listen="+web, "--database=mail.db", "--disable-version-check", "--smtp-disable-rdns")...)
	server.Dir = dir
	if err := server.Start(); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = server.Wait() })
	for _, address := range []string{smtp, web} {
		for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
			if connection, err := net.Dial("tcp", address); err == nil {
				connection.Close()
				break
			} else if time.Now().After(deadline) {
				f.Fatal(err)
			}
		}
	}
	return &v1alpha2.SMTP{
		Server: "127.0.0.1", Port: int(netip.MustParseAddrPort(smtp).Port()), From: "CI <ci@example.com>", To: "a@example.com, b@example.com",
		UsernameSecretKeySelector: f.secret("user", "ci"), PasswordSecretKeySelector: f.secret("password", hush+"\n"),
	}, ca, "http://" + web
}

func read(t *testing.T, url string) string {
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var answer any
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(answer)
}

func TestSMTPWithTLS(t *testing.T) {
	for _, mode := range []string{"--smtp-require-starttls", "--smtp-require-tls"} {
		t.Run(mode, func(t *testing.T) {
			f := newFixture(t)
			settings, ca, web := mailpit(f, mode, "--smtp-tls-cert=cert", "--smtp-tls-key=key", "--smtp-auth-file=users", "--smtp-allowed-recipients=@example.com$")
			if mode == "--smtp-require-tls" {
				f.implicitTLSPort = settings.Port
			}
			entry := v1alpha2.Notification{SMTP: settings, Verbose: true}
			expect(t, f.send(entry, warning), "certificate is not trusted")

			f.ca = ca
			expect(t, f.send(entry, warning), "!spec")
			expect(t, read(t, web+"/api/v1/message/latest"), "Subject:Jenkins Operator Notification", "Address:a@example.com", "Address:b@example.com",
				"Username:ci", "color: red", "&lt;b onclick", markup, "log line", "CR name: main")

			f.ca, settings.TLSInsecureSkipVerify = "", true
			expect(t, f.send(entry, Event{Reason: "PodCreation"}), "!spec")

			settings.To = "a@example.org"
			expect(t, f.send(entry, Event{Reason: "PodRestart"}), "refused the message (550)")
			f.secret("password", "wrong-"+hush)
			expect(t, f.send(entry, Event{Reason: "PodRestart"}), "refused the login")
			expect(t, read(t, web+"/api/v1/messages"), "total:2")
		})
	}
}

func TestSMTPWithoutTLSGetsNoLogin(t *testing.T) {
	f := newFixture(t)
	settings, _, web := mailpit(f, "--smtp-auth-accept-any", "--smtp-auth-allow-insecure")
	entry := v1alpha2.Notification{SMTP: settings}
	expect(t, f.send(entry, warning), "offers no TLS")

	settings.UsernameSecretKeySelector, settings.PasswordSecretKeySelector = v1alpha2.SecretKeySelector{}, v1alpha2.SecretKeySelector{}
	expect(t, f.send(entry, warning), "!spec")
	expect(t, read(t, web+"/api/v1/messages"), "total:1")
}

func TestSilentMailServer(t *testing.T) {
	f := newFixture(t)
	f.timeout = 50 * time.Millisecond
	port := netip.MustParseAddrPort(listen(t).Addr().String()).Port()
	entry := v1alpha2.Notification{SMTP: &v1alpha2.SMTP{Server: "127.0.0.1", Port: int(port), From: "ci@example.com", To: "a@example.com"}}
	expect(t, f.send(entry, warning), "did not answer in time")
}

func TestAnEndlessGreetingIsCutOff(t *testing.T) {
	f, listener := newFixture(t), listen(t)
	go func() {
		if connection, err := listener.Accept(); err == nil {
			defer connection.Close()
			_, _ = connection.Write(bytes.Repeat([]byte("220-and so on\r\n"), 1<<18))
		}
	}()
	port := netip.MustParseAddrPort(listener.Addr().String()).Port()
	entry := v1alpha2.Notification{SMTP: &v1alpha2.SMTP{Server: "127.0.0.1", Port: int(port), From: "ci@example.com", To: "a@example.com"}}
	expect(t, f.send(entry, warning), "longer than 128 KiB")
}
