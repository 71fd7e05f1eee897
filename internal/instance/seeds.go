package instance

import (
	"cmp"
	_ "embed"
	"encoding/xml"
	"strings"
	"text/template"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

//go:embed seed.xml.tmpl
var seedXML string

var seedTemplate = template.Must(template.New("seed").Funcs(template.FuncMap{"xml": escapeXML}).Parse(seedXML))

func escapeXML(text string) (string, error) {
	var escaped strings.Builder
	err := xml.EscapeText(&escaped, []byte(text))
	return escaped.String(), err
}

func hasSecret(seed v1alpha2.SeedJob) bool {
	return seed.CredentialType != "" && seed.CredentialType != v1alpha2.ExternalCredential
}

func (in *Instance) renderSeed(seed v1alpha2.SeedJob) (bundle.Seed, error) {
	// The Jenkins Operator pasted these into Groovy strings, where \n separated patterns.
	seed.Targets = strings.ReplaceAll(seed.Targets, `\n`, "\n")
	seed.AdditionalClasspath = strings.ReplaceAll(seed.AdditionalClasspath, `\n`, "\n")
	var config strings.Builder
	err := seedTemplate.Execute(&config, struct {
		v1alpha2.SeedJob
		Label string
	}{seed, cmp.Or(in.Spec.SeedAgent.Label, bundle.SeedAgent)})

	rendered := bundle.Seed{
		ID: seed.ID, XML: config.String(),
		Schedules: map[string]string{"pollSCM": seed.PollSCM, "buildPeriodically": seed.BuildPeriodically},
	}
	if hasSecret(seed) {
		rendered.Secret, rendered.CredentialType = seed.CredentialID, seed.CredentialType
	}
	return rendered, err
}
