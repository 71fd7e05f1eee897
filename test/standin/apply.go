package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"majordomo/internal/bridge"
)

// casc is the part of Configuration as Code that has an effect here.
type casc struct {
	Jenkins struct {
		SystemMessage *string `yaml:"systemMessage"`
		NumExecutors  *int    `yaml:"numExecutors"`
	}
	Jobs  []struct{ Script string }
	Other map[string]any `yaml:",inline"`
}

var (
	otherRoots  = []string{"appearance", "credentials", "security", "tool", "unclassified"}
	variable    = regexp.MustCompile(`(\^?)\$\{([^}:]+)(?::-([^}]*))?\}`)
	pipelineJob = regexp.MustCompile(`pipelineJob\(['"]([\w.-]+)['"]\)`)
	groovyThrow = regexp.MustCompile(`^throw new (\w+)\(['"](.*)['"]\)`)
)

func (j *jenkins) apply(plan bridge.Plan) *bridge.Failure {
	if failure := check(plan.CasC); failure != nil {
		return failure
	}
	if plan.Base != nil {
		j.executors = 0
	}
	if plan.Account != nil && plan.Account.User != "" {
		j.account = *plan.Account
	}
	if failure := j.applyFiles(plan); failure != nil {
		failure.Dirty = true
		return failure
	}
	j.note("")
	j.startBuilds()
	return nil
}

func check(files *bridge.CasC) *bridge.Failure {
	if files == nil {
		return nil
	}
	for _, wanted := range files.Variables {
		if _, found := lookUp(wanted.Key); !found {
			return &bridge.Failure{Reason: bridge.VariableMissing, Source: wanted.Source, Line: wanted.Line, Causes: []bridge.Cause{{Message: wanted.Key}}}
		}
	}
	for _, file := range files.Files {
		if _, err := readCasC(file); file.Check && err != nil {
			failure := failed(bridge.CasCFailed, file.Source, err)
			failure.Dirty = file.HasRealm
			return failure
		}
	}
	return nil
}

func (j *jenkins) applyFiles(plan bridge.Plan) *bridge.Failure {
	if plan.CasC != nil {
		for _, file := range plan.CasC.Files {
			if err := j.applyCasC(file); err != nil {
				return failed(bridge.CasCFailed, file.Source, err)
			}
		}
	}
	if plan.Groovy != nil {
		for _, file := range plan.Groovy.Files {
			if failure := skimGroovy(file); failure != nil {
				return failure
			}
		}
	}
	if plan.Seeds != nil {
		if err := j.applySeeds(plan.Seeds.Jobs); err != nil {
			return failed(bridge.SeedJobInvalid, "the seed jobs", err)
		}
	}
	return nil
}

func readCasC(file bridge.File) (settings casc, err error) {
	text, err := os.ReadFile(file.Path)
	if err == nil {
		err = yaml.Unmarshal(text, &settings)
	}
	for root := range settings.Other {
		if !slices.Contains(otherRoots, root) && !strings.HasPrefix(root, "x-") {
			return settings, fmt.Errorf("No configurator found for the following root element: %s", root)
		}
	}
	return settings, err
}

func (j *jenkins) applyCasC(file bridge.File) error {
	settings, err := readCasC(file)
	if message := settings.Jenkins.SystemMessage; message != nil {
		j.systemMessage = substitute(*message)
	}
	if executors := settings.Jenkins.NumExecutors; executors != nil {
		j.executors = *executors
	}
	for _, dsl := range settings.Jobs {
		for _, match := range pipelineJob.FindAllStringSubmatch(dsl.Script, -1) {
			err = errors.Join(err, j.saveJob(match[1], "<flow-definition/>"))
		}
	}
	return err
}

func substitute(text string) string {
	return variable.ReplaceAllStringFunc(text, func(reference string) string {
		match := variable.FindStringSubmatch(reference)
		if match[1] == "^" {
			return reference[1:]
		}
		if value, found := lookUp(match[2]); found {
			return substitute(value)
		}
		return match[3]
	})
}

func lookUp(key string) (string, bool) {
	if value, err := os.ReadFile(filepath.Join(os.Getenv("SECRETS"), key)); err == nil {
		return strings.TrimSpace(string(value)), true
	}
	return os.LookupEnv(key)
}

// skimGroovy runs nothing. It knows only that a line which starts with a throw ends the script.
func skimGroovy(file bridge.File) *bridge.Failure {
	text, err := os.ReadFile(file.Path)
	if err != nil {
		return failed(bridge.GroovyFailed, file.Source, err)
	}
	for index, line := range strings.Split(string(text), "\n") {
		if match := groovyThrow.FindStringSubmatch(line); match != nil {
			failure := failed(bridge.GroovyFailed, file.Source, errors.New(match[2]))
			failure.Line, failure.Causes[0].Type = index+1, match[1]
			return failure
		}
	}
	return nil
}

func (j *jenkins) applySeeds(seeds []bridge.Seed) (err error) {
	var names []string
	for _, seed := range seeds {
		missing := j.jobs[seed.Name] == nil
		if missing || seed.Update {
			if err := j.saveJob(seed.Name, seed.XML); err != nil {
				return err
			}
		}
		if missing || seed.Build {
			j.enqueue(j.jobs[seed.Name])
		}
		names = append(names, seed.Name)
	}
	for _, name := range j.seeds {
		if !slices.Contains(names, name) {
			err = errors.Join(err, j.deleteJob(name))
		}
	}
	j.seeds = names
	return err
}

func failed(reason, source string, err error) *bridge.Failure {
	return &bridge.Failure{Reason: reason, Source: source, Causes: []bridge.Cause{{Message: err.Error() + " (" + notice + ")"}}}
}
