package cplnplugin

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The tests of internal/cli/agentcmd import whole files.

func cloudXML(fields string) string { return "<" + cloudClass + ">" + fields + "</" + cloudClass + ">" }

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return strings.Repeat("<a>", depth) + cloudXML("") + strings.Repeat("</a>", depth)
	}
	for name, c := range map[string]struct{ text, want string }{
		"many clouds":     {strings.Repeat(cloudXML(""), maxPools), ""},
		"too many clouds": {strings.Repeat(cloudXML(""), 10*maxPools), "more than 1000 pools"},
		"too many labels": {cloudXML("<labels>" + strings.Repeat("a ", 100*maxPools) + "</labels>"), "more than 1000 pools"},
		"deep":            {nested(99), ""},
		"too deep":        {nested(10_000), "nested more than 100 deep"},
		"too large":       {strings.Repeat(" ", maxFileSize) + cloudXML(""), "larger than 16 MiB"},
		"no declaration":  {strings.Repeat("<?xml&#x1;", 20_000), "XML syntax error"},
	} {
		_, err := Read("config.xml", strings.NewReader(c.text))
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func FuzzEachCloudBecomesPoolsWithNamesOfTheirOwn(f *testing.F) {
	f.Add("<?xml version='1.1'?><hudson>" + cloudXML("<name>A b</name><labels>x y x</labels>") + cloudXML("<retentionMins>2147483647</retentionMins>") + "</hudson>")
	f.Add("jenkins: {clouds: [{cpln: {name: a, gvc: g, useUniqueAgents: true, labels: x y}}, {cpln: {name: a, gvc: g, retentionMins: 200000000}}]}")
	f.Fuzz(func(t *testing.T, text string) {
		clouds, err := Read("file", strings.NewReader(text))
		if err != nil {
			return
		}
		pools, _ := Convert(clouds, Target{JenkinsName: "ci"})
		if len(pools) < len(clouds) || len(pools) > maxPools {
			t.Fatalf("%d clouds gave %d pools", len(clouds), len(pools))
		}
		named := map[string]bool{}
		for _, pool := range pools {
			idle := pool.Spec.IdleTimeout.Duration
			if named[pool.Name] || len(validation.IsDNS1123Label(pool.Name)) > 0 || idle < time.Minute || idle%time.Minute != 0 {
				t.Fatalf("the pool %q, which idles for %s, is unfit or named twice", pool.Name, idle)
			}
			named[pool.Name] = true
		}
	})
}
