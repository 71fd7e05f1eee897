package supervisor

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"majordomo/internal/bundle"
)

// trustedCAFile holds the user's authorities as PEM, for programs that Jenkins starts.
var trustedCAFile = filepath.Join(bundle.RunDir, "trusted-ca.pem")

// trustStore copies the JDK's trust store and adds the user's authorities. It returns the Java
// options that select the copy. Starting from the JDK's keeps what a custom image has put there.
func (s *supervisor) trustStore(bundlePEM string) ([]string, error) {
	if bundlePEM == "" {
		return nil, nil
	}
	keytool, err := exec.LookPath("keytool")
	if err == nil {
		keytool, err = filepath.EvalSymlinks(keytool)
	}
	if err != nil {
		return nil, refusal(bundle.BaseStage, "TrustStoreFailed", "spec.trustedCA needs the JDK's keytool on the image's PATH: %v", err)
	}
	store, certificate := filepath.Join(bundle.RunDir, "cacerts"), filepath.Join(bundle.RunDir, "authority.pem")
	original, err := os.ReadFile(filepath.Join(filepath.Dir(keytool), "..", "lib", "security", "cacerts"))
	if err = errors.Join(err, os.WriteFile(store, original, 0o600), os.WriteFile(trustedCAFile, []byte(bundlePEM), 0o600)); err != nil {
		return nil, err
	}

	const password = "changeit" // every JDK's, and it guards no secret
	for number, rest := 1, []byte(bundlePEM); ; number++ {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			return []string{"-Djavax.net.ssl.trustStore=" + store, "-Djavax.net.ssl.trustStorePassword=" + password}, nil
		}
		if block.Type != "CERTIFICATE" || bytes.Contains(original, block.Bytes) {
			continue
		}
		if err := os.WriteFile(certificate, pem.EncodeToMemory(block), 0o600); err != nil {
			return nil, err
		}
		child, err := s.children.start([]string{
			keytool, "-J-XX:TieredStopAtLevel=1", "-importcert", "-noprompt", "-keystore", store, "-storepass", password,
			"-alias", fmt.Sprintf("trusted-ca-%d", number), "-file", certificate,
		}, os.Environ(), os.Stderr, os.Stderr)
		if err != nil {
			return nil, err
		}
		if <-child.done; child.status != 0 {
			return nil, refusal(bundle.BaseStage, "TrustStoreFailed", "Java refuses certificate %d of spec.trustedCA: the container's log says why", number)
		}
	}
}
