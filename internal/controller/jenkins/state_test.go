package jenkins

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
)

func TestAStoredSpecGivesTheSamePod(t *testing.T) {
	var written, read v1alpha2.Jenkins
	if err := yaml.UnmarshalStrict([]byte(`spec: {restore: {recoveryOnce: 9007199254740993}, master: {
  nodeSelector: {size: large100}, homeSizeLimit: 1e9, resources: {limits: {cpu: 1500m}}, env: [{name: A, value: "1e-999 <&>"}],
  plugins: [{name: git, version: "5.10"}], readinessProbe: {tcpSocket: {port: 80}}}}`), &written); err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(written)
	if err == nil {
		err = decodeStored(text, &read)
	}
	before, _ := instance.New(&written, instance.Platform{})
	after, _ := instance.New(&read, instance.Platform{})
	if err != nil || before.PodHash != after.PodHash || read.Spec.Restore.RecoveryOnce != written.Spec.Restore.RecoveryOnce {
		t.Errorf("%s was read as %+v: %v", text, read.Spec, err)
	}
}

func TestAStoredSpecBringsNoEndlessQuantity(t *testing.T) {
	for _, master := range []string{
		`"homeSizeLimit": "1e-9999"`, `"homeSizeLimit": 1e-9999`, `"HomeSizeLimit": "1e-9999"`, `"homeSizeLimit": " 1e9999"`,
		`"homeSizeLimit": "1e-9999", "homeSizeLimit": "0"`,
	} {
		var read v1alpha2.Jenkins
		err := decodeStored([]byte(`{"spec": {"master": {`+master+`}}}`), &read)
		if limit := read.Spec.Master.HomeSizeLimit; err == nil && limit != nil && !limit.IsZero() {
			t.Errorf("%s was read as %s", master, limit)
		}
	}
}
