package supervisor

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

// makePlan says what takes Jenkins to next from applied, the configuration that this JVM is known to
// hold. With no such, everything is applied. Seed jobs outlive a JVM, so they compare with seeded,
// the last configuration in this pod. A live plan checks files before it changes anything.
func makePlan(applied, seeded, next *configuration, live bool) bridge.Plan {
	var plan bridge.Plan
	if applied == nil || applied.Base != next.Base {
		// The base overrides the user's settings, so they all follow it again.
		plan.Base, applied = &next.Base, nil
	}
	if applied == nil || !reflect.DeepEqual(account(applied), account(next)) {
		plan.Account = account(next)
	}
	plan.CasC = planCasC(applied, next, live)
	plan.Groovy = planGroovy(applied, next)

	seeds, changed := planSeeds(seeded, next)
	// CasC and Groovy may have removed the seed agent's node, or the GitHub App's credential.
	if changed || (len(next.Seeds) > 0 && (applied == nil || plan.CasC != nil || plan.Groovy != nil)) {
		plan.Seeds = seeds
	}
	return plan
}

var apiToken = regexp.MustCompile(`^11[0-9a-f]{32}$`)

func account(config *configuration) *bridge.Account {
	account := &bridge.Account{AgentKey: config.keys[bundle.AgentKey]}
	if config.Base.CreateUser {
		account.User, account.Password = string(config.credentials[bundle.UserKey]), string(config.credentials[bundle.PasswordKey])
		account.Token = apiToken.FindString(string(config.credentials[bundle.TokenKey]))
	}
	return account
}

func sameValues(a, b map[string][]byte) bool { return maps.EqualFunc(a, b, bytes.Equal) }

// planCasC applies every file if anything changed, since a later file may override an earlier one.
func planCasC(applied, next *configuration, live bool) *bridge.CasC {
	sameSecrets := applied != nil && sameValues(applied.values(applied.CasC), next.values(next.CasC))
	if sameSecrets && applied.MergeCasC == next.MergeCasC && slices.Equal(applied.CasC.Files, next.CasC.Files) {
		return nil
	}
	plan, values := &bridge.CasC{Merge: next.MergeCasC}, next.values(next.CasC)
	for i, file := range next.CasC.Files {
		if blankYAML.MatchString(file.Text) {
			continue
		}
		plan.Files = append(plan.Files, bridge.File{
			Path: cascPath(i), Source: file.Source(), HasRealm: strings.Contains(file.Text, "securityRealm"),
			Check: live && !next.MergeCasC && (applied == nil || !slices.Contains(applied.CasC.Files, file)),
		})
		for _, variable := range next.variables[i] {
			if _, supplied := values[variable.key]; !supplied && !variable.optional && !strings.EqualFold(os.Getenv(strictVariables), "false") {
				plan.Variables = append(plan.Variables, bridge.Variable{Key: variable.key, Source: file.Source(), Line: variable.line})
			}
		}
	}
	if len(plan.Files) == 0 {
		return nil
	}
	return plan
}

// blankYAML has only comments and document markers.
var blankYAML = regexp.MustCompile(`^(?:\s|---|#.*)*$`)

// planGroovy runs only the scripts that changed, or whose Secrets did.
func planGroovy(applied, next *configuration) *bridge.Groovy {
	sameSecrets := applied != nil && sameValues(applied.values(applied.Groovy), next.values(next.Groovy))
	plan := &bridge.Groovy{SecretsPath: bundle.GroovySecretsDir}
	for i, file := range next.Groovy.Files {
		if !sameSecrets || !slices.Contains(applied.Groovy.Files, file) {
			plan.Files = append(plan.Files, bridge.File{Path: groovyPath(i), Source: file.Source()})
		}
	}
	if len(plan.Files) == 0 {
		return nil
	}
	return plan
}

func planSeeds(seeded, next *configuration) (plan *bridge.Seeds, changed bool) {
	plan = &bridge.Seeds{Agent: len(next.Seeds) > 0 && next.SeedLabel == ""}
	changed = seeded == nil || len(seeded.Seeds) != len(next.Seeds)
	for _, seed := range next.Seeds {
		// What Git trusts may be all that a failed checkout lacked.
		same := seeded != nil && seeded.Base.KnownHosts == next.Base.KnownHosts && seeded.TrustedCA == next.TrustedCA &&
			sameValues(seeded.secrets[seed.Secret], next.secrets[seed.Secret]) &&
			slices.ContainsFunc(seeded.Seeds, func(old bundle.Seed) bool { return reflect.DeepEqual(old, seed) })
		app, _ := seedCredential(seed, next.secrets[seed.Secret]) // checked already
		plan.Jobs = append(plan.Jobs, bridge.Seed{
			ID: seed.ID, Name: bundle.SeedJobName(seed.ID), XML: seed.XML, Schedules: seed.Schedules,
			GitHubApp: app, Update: !same, Build: !same,
		})
		changed = changed || !same
	}
	return plan, changed
}

var filesDir = filepath.Join(bundle.RunDir, "files")

func cascPath(i int) string   { return filepath.Join(filesDir, fmt.Sprintf("%04d.yaml", i)) }
func groovyPath(i int) string { return filepath.Join(filesDir, fmt.Sprintf("%04d.groovy", i)) }
