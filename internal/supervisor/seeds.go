package supervisor

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

// seedCredential checks a seed's Secret. For a GitHub App it returns the credential to create.
func seedCredential(seed bundle.Seed, data map[string][]byte) (*bridge.GitHubApp, error) {
	switch seed.CredentialType {
	case v1alpha2.PasswordCredential:
		return nil, requireKeys(data, "username", "password")
	case v1alpha2.SSHCredential:
		if err := requireKeys(data, "username", "privateKey"); err != nil || len(data["passphrase"]) > 0 {
			return nil, err
		}
		_, err := parsePrivateKey(data)
		return nil, err
	case v1alpha2.GitHubAppCredential:
		return gitHubApp(seed.Secret, data)
	}
	return nil, nil //nolint:nilnil // Jenkins has the credential by other means
}

func requireKeys(data map[string][]byte, keys ...string) error {
	missing := slices.DeleteFunc(keys, func(key string) bool { return len(data[key]) > 0 })
	if len(missing) > 0 {
		return fmt.Errorf("add the key %s", strings.Join(missing, " and the key "))
	}
	return nil
}

func parsePrivateKey(data map[string][]byte) (any, error) {
	key, err := ssh.ParseRawPrivateKey(data["privateKey"])
	if err != nil {
		return nil, errors.New("the key privateKey must hold an unencrypted private key, from its BEGIN line to its END line")
	}
	return key, nil
}

func gitHubApp(id string, data map[string][]byte) (*bridge.GitHubApp, error) {
	appID := strings.TrimSpace(cmp.Or(string(data["appId"]), string(data["appID"])))
	if appID == "" {
		return nil, requireKeys(data, "appId")
	}
	key, err := parsePrivateKey(data)
	if err != nil {
		return nil, err
	}
	// GitHub hands out PKCS #1, and the plugin reads only PKCS #8.
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, errors.New("the key privateKey must hold the RSA key that GitHub gave the app")
	}
	return &bridge.GitHubApp{ID: id, AppID: appID, PrivateKey: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))}, nil
}

var telling = regexp.MustCompile(`^(ERROR|FATAL|stderr|fatal|Warning|Caused by)\b|Host key verification failed|Permission denied`)

func seedResults(builds []bridge.SeedBuild) []bundle.SeedResult {
	var results []bundle.SeedResult
	for _, build := range builds {
		lines := slices.DeleteFunc(slices.Clone(build.Log), func(line string) bool { return !telling.MatchString(line) })
		if len(lines) == 0 {
			lines = build.Log
		}
		lines = slices.Compact(lines)
		results = append(results, bundle.SeedResult{
			ID: strings.TrimSuffix(build.Name, bundle.SeedJobName("")), Result: build.Result, Number: build.Number,
			Detail: strings.Join(lines[max(0, len(lines)-4):], " "),
		})
	}
	return results
}
