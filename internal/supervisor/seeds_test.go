package supervisor

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

func TestSeedSecretsAreChecked(t *testing.T) {
	block, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	if err != nil {
		t.Fatal(err)
	}
	key, text := pem.EncodeToMemory(block), []byte("text")
	for _, secret := range []struct {
		kind string
		data map[string][]byte
		says string
	}{
		{v1alpha2.PasswordCredential, map[string][]byte{"username": text, "password": text}, "<nil>"},
		{v1alpha2.PasswordCredential, map[string][]byte{"username": text}, "add the key password"},
		{v1alpha2.SSHCredential, map[string][]byte{"username": text, "privateKey": key}, "<nil>"},
		{v1alpha2.SSHCredential, map[string][]byte{"username": text, "privateKey": text}, "the key privateKey must hold"},
		{v1alpha2.GitHubAppCredential, map[string][]byte{"privateKey": key}, "add the key appId"},
		{v1alpha2.GitHubAppCredential, map[string][]byte{"appID": text, "privateKey": key}, "the key privateKey must hold the RSA key"},
	} {
		if _, err := seedCredential(bundle.Seed{CredentialType: secret.kind}, secret.data); !strings.HasPrefix(fmt.Sprint(err), secret.says) {
			t.Errorf("%s: got %v, want %s", secret.kind, err, secret.says)
		}
	}
}
