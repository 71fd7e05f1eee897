package instance

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

// Limits of seed jobs. The result of each must fit in the supervisor's report.
const (
	MaxSeedJobs     = 500
	MaxSeedIDLength = 200
)

func (in *Instance) validateSeeds() field.ErrorList {
	agent, agentPath := in.Spec.SeedAgent, specPath.Child("seedAgent")
	errs := slices.Concat(
		validateImage(in.Spec.SeedJobAgentImage, specPath.Child("seedJobAgentImage")),
		validateResources(agent.Resources, agentPath.Child("resources")),
		validateMetadata(agent.Labels, agent.Annotations, agentPath),
		validateKnownHosts(in.Spec.SSHKnownHosts),
	)
	if count := len(in.Spec.SeedJobs); count > MaxSeedJobs {
		return append(errs, field.TooMany(specPath.Child("seedJobs"), count, MaxSeedJobs))
	}
	ids := map[string]bool{}
	for i, seed := range in.Spec.SeedJobs {
		path := specPath.Child("seedJobs").Index(i)
		// Jenkins' job names ignore case.
		if ids[strings.ToLower(seed.ID)] {
			errs = append(errs, field.Invalid(path.Child("id"), seed.ID, "another seed job has this id: make it unique"))
		}
		ids[strings.ToLower(seed.ID)] = true
		errs = slices.Concat(errs, in.validateSeed(seed, path), validateSeedCredential(seed, path))
	}
	return errs
}

func (in *Instance) validateSeed(seed v1alpha2.SeedJob, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		required(path.Child("id"), seed.ID, "give the seed job a short name"),
		required(path.Child("repositoryUrl"), seed.RepositoryURL, "give the Git URL"),
		required(path.Child("repositoryBranch"), seed.RepositoryBranch, "name the branch, such as main"),
		required(path.Child("targets"), seed.Targets, "give a pattern for the Job DSL files, such as jobs/*.groovy"),
	)
	const unsafe = `?*/\%!@#$^&|<>[]:;`
	if strings.ContainsAny(seed.ID, unsafe) || strings.TrimSpace(seed.ID) != seed.ID || len(seed.ID) > MaxSeedIDLength {
		errs = append(errs, field.Invalid(path.Child("id"), seed.ID, fmt.Sprintf("it becomes a job's name: use at most %d characters, and none of %s", MaxSeedIDLength, unsafe)))
	}
	if seed.GitHubPushTrigger && !in.listsPlugin("github") {
		errs = append(errs, field.Forbidden(path.Child("githubPushTrigger"), "add the plugin github to spec.master.plugins"))
	}
	if seed.BitbucketPushTrigger && !in.listsPlugin("bitbucket") {
		errs = append(errs, field.Forbidden(path.Child("bitbucketPushTrigger"), "add the plugin bitbucket to spec.master.plugins"))
	}
	return errs
}

func validateSeedCredential(seed v1alpha2.SeedJob, path *field.Path) field.ErrorList {
	if seed.CredentialType == "" {
		if parsed, err := url.Parse(seed.RepositoryURL); strings.Contains(seed.RepositoryURL, "git@") && (err != nil || parsed.Scheme == "ssh") {
			return field.ErrorList{field.Required(path.Child("credentialType"), "an SSH URL needs "+v1alpha2.SSHCredential+" and a credentialID")}
		}
		return nil
	}
	errs := oneOf(path.Child("credentialType"), seed.CredentialType,
		v1alpha2.SSHCredential, v1alpha2.PasswordCredential, v1alpha2.GitHubAppCredential, v1alpha2.ExternalCredential)
	if hasSecret(seed) {
		errs = append(errs, required(path.Child("credentialID"), seed.CredentialID, "name the Secret that holds the credential")...)
	}
	return errs
}

func validateKnownHosts(text string) field.ErrorList {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if _, _, _, _, _, err := ssh.ParseKnownHosts([]byte(line)); err != nil { //nolint:dogsled // only the error matters
			return field.ErrorList{field.Invalid(specPath.Child("sshKnownHosts"), strings.Fields(line)[0],
				"this line is not `host type key`: paste the output of ssh-keyscan")}
		}
	}
	return nil
}
