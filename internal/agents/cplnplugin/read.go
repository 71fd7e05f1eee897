// Package cplnplugin turns the saved settings of the Control Plane plugin for Jenkins into pools.
package cplnplugin

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"majordomo/internal/manifest"
)

const (
	maxFileSize = 16 << 20
	maxPools    = 1000
	cloudClass  = "io.jenkins.plugins.cpln.Cloud"
)

// A Cloud is one cloud of the plugin. What was not saved has the default of the plugin's form.
type Cloud struct {
	Name, Org, GVC, Workload               string
	Labels                                 []string
	AllowJobsWithoutLabels, UniqueAgents   bool
	Executors, CPU, Memory                 int32
	RetentionMinutes, CooldownSeconds      int32
	Image, JenkinsURL                      string
	VolumeSetName, VolumeSetPath, Identity string
}

// settings are a cloud's fields as text, which is what both formats hold.
type settings map[string]string

// Read finds the clouds in Jenkins' config.xml, or in Configuration as Code.
func Read(name string, r io.Reader) ([]Cloud, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB; pass only its clouds", name, maxFileSize>>20)
	}
	read := readYAML
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("<")) {
		read = readXML
	}
	found, err := read(name, content)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no cloud of the Control Plane plugin; pass the config.xml at the top of Jenkins' home, or its Configuration as Code", name)
	}
	var clouds []Cloud
	pools := 0
	for _, saved := range found {
		cloud, err := saved.cloud()
		if err != nil {
			return nil, fmt.Errorf("%s: cloud %s: %w", name, cloud.Name, err)
		}
		if pools += cloud.poolCount(); pools > maxPools {
			return nil, fmt.Errorf("%s would make more than %d pools; import its clouds in parts, or give them fewer labels", name, maxPools)
		}
		clouds = append(clouds, cloud)
	}
	return clouds, nil
}

// Jenkins declares XML 1.1, which encoding/xml refuses, and may escape control characters as only 1.1 allows.
var xml11 = regexp.MustCompile(`^\s*<\?xml[^>]*\?>|&#x1?[0-9a-fA-F];`)

func readXML(name string, content []byte) ([]settings, error) {
	var found []settings
	var open []string
	var text []byte
	decoder := xml.NewDecoder(bytes.NewReader(xml11.ReplaceAll(content, []byte(" "))))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if open, text = append(open, token.Name.Local), nil; len(open) > manifest.MaxDepth {
				return nil, fmt.Errorf("%s has elements nested more than %d deep; pass only its clouds", name, manifest.MaxDepth)
			}
			if token.Name.Local == cloudClass {
				found = append(found, settings{})
			}
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			if open = open[:len(open)-1]; len(open) > 0 && open[len(open)-1] == cloudClass {
				found[len(found)-1][token.Name.Local] = string(text)
			}
			text = nil
		}
	}
}

// readYAML knows the plugin's clouds by a field, since the plugin declares no symbol.
func readYAML(name string, content []byte) ([]settings, error) {
	documents, err := manifest.Read(name, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	var found []settings
	for _, document := range documents {
		var casc map[string]any
		if err := document.Decode(&casc).Err(); err != nil {
			return nil, err
		}
		jenkins, _ := casc["jenkins"].(map[string]any)
		clouds, _ := jenkins["clouds"].([]any)
		for _, cloud := range clouds {
			if saved := settingsOf(cloud); saved["gvc"] != "" {
				found = append(found, saved)
			}
		}
	}
	return found, nil
}

// settingsOf reads {SYMBOL: {FIELD: VALUE}}.
func settingsOf(cloud any) settings {
	saved := settings{}
	bySymbol, _ := cloud.(map[string]any)
	for _, body := range bySymbol {
		fields, _ := body.(map[string]any)
		for name, value := range fields {
			if value != nil {
				saved[name] = fmt.Sprint(value)
			}
		}
	}
	return saved
}

func (s settings) cloud() (Cloud, error) {
	var errs []error
	// The form's lists save their placeholders when nothing was chosen.
	text := func(name string) string {
		if value := strings.TrimSpace(s[name]); value != "-- Choose one --" && value != "no-item-present" {
			return value
		}
		return ""
	}
	number := func(name string, fallback int32) int32 {
		if text(name) == "" {
			return fallback
		}
		value, err := strconv.ParseInt(text(name), 10, 32)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s is %q; write a whole number", name, text(name)))
		}
		return int32(value)
	}
	flag := func(name string, fallback bool) bool {
		if text(name) == "" {
			return fallback
		}
		value, err := strconv.ParseBool(text(name))
		if err != nil {
			errs = append(errs, fmt.Errorf("%s is %q; write true or false", name, text(name)))
		}
		return value
	}
	cloud := Cloud{
		Name: text("name"), Org: text("org"), GVC: text("gvc"), Workload: text("agentWorkload"), Labels: strings.Fields(s["labels"]),
		AllowJobsWithoutLabels: flag("allowJobsWithoutLabels", true), UniqueAgents: flag("useUniqueAgents", false),
		Executors: number("executors", 5), CPU: number("cpu", 200), Memory: number("memory", 512),
		RetentionMinutes: number("retentionMins", 3), CooldownSeconds: number("provisioningCooldownSecs", 60),
		Image: text("agentImage"), JenkinsURL: text("jenkinsControllerUrl"),
		VolumeSetName: text("volumeSetName"), VolumeSetPath: text("volumeSetPath"), Identity: text("identity"),
	}
	return cloud, errors.Join(errs...)
}
