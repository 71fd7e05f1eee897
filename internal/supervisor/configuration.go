package supervisor

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
	"majordomo/internal/plugins"
)

// configuration is a bundle with the values of its Secrets at one moment, and in time its plugins.
type configuration struct {
	*bundle.Bundle
	revision string
	// secrets holds the data of each Secret by name.
	secrets     map[string]map[string][]byte
	fingerprint string
	credentials map[string][]byte
	keys        map[string][]byte
	// variables holds those of each CasC file, by its index, once check has passed.
	variables map[int][]variable

	installer *plugins.Installer
	lock      *plugins.Lock
	// resolution is zero if the lock was carried over.
	resolution plugins.Resolution
}

func (s *supervisor) load(ctx context.Context, revision bundle.Revision) (*configuration, error) {
	loaded, err := s.cluster.bundle(ctx, revision.ID)
	if err != nil {
		return nil, err
	}
	config := &configuration{Bundle: loaded, revision: revision.ID, secrets: map[string]map[string][]byte{}}
	versions := map[string]string{}
	for _, name := range loaded.Secrets(s.env.name) {
		secret, err := s.cluster.secret(ctx, name)
		if err != nil {
			return nil, err
		}
		if secret == nil {
			return nil, outage(bundle.ReferenceMissing, "Secret %s does not exist: create it", name)
		}
		config.secrets[name], versions[name] = secret.Data, secret.ResourceVersion
		s.redactor.learn(secret.Data)
	}
	config.fingerprint = bundle.Fingerprint(versions)
	config.credentials, config.keys = config.secrets[bundle.CredentialsName(s.env.name)], config.secrets[bundle.KeysName(s.env.name)]
	if len(config.keys[bundle.BridgeTokenKey]) == 0 || len(config.keys[bundle.AgentKey]) == 0 ||
		len(config.credentials[bundle.UserKey]) == 0 || len(config.credentials[bundle.PasswordKey]) == 0 {
		return nil, outage(bundle.ReferenceMissing, "waiting for the manager to complete the Secrets %s and %s", bundle.CredentialsName(s.env.name), bundle.KeysName(s.env.name))
	}
	return config, nil
}

// check reads the CasC files' variables and the seeds' Secrets, and finds what is wrong before Jenkins hears of it.
func (c *configuration) check() (err error) {
	c.variables = map[int][]variable{}
	for i, file := range c.CasC.Files {
		if c.variables[i], err = findVariables(file.Text); err != nil {
			return refusal(bundle.UserStage, bridge.CasCFailed, "%s, %v", file.Source(), err)
		}
	}
	for _, seed := range c.Seeds {
		if _, err := seedCredential(seed, c.secrets[seed.Secret]); err != nil {
			return refusal(bundle.UserStage, "SeedCredentialInvalid", "seed job %s: Secret %s: %v", seed.ID, seed.Secret, err)
		}
	}
	return nil
}

// locate adds what only a file's text can tell to Jenkins' refusal of it.
func (c *configuration) locate(err error) error {
	if failure, refused := errors.AsType[*bridge.Failure](err); refused {
		for _, file := range c.CasC.Files {
			if file.Source() == failure.Source {
				failure.Locate(file.Text)
			}
		}
	}
	return err
}

// values joins the Secrets of some files. For a repeated key, the last wins.
func (c *configuration) values(files bundle.Files) map[string][]byte {
	values := map[string][]byte{}
	for _, name := range files.Secrets {
		maps.Copy(values, c.secrets[name])
	}
	return values
}

func (c *configuration) credentialsHash() string {
	mac := hmac.New(sha256.New, c.keys[bundle.BridgeTokenKey])
	mac.Write(c.credentials[bundle.UserKey])
	mac.Write(c.credentials[bundle.PasswordKey])
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
