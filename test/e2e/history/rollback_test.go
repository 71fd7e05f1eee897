package history

import (
	"fmt"
	"testing"
)

func TestAHangingInitContainerIsRolledBack(t *testing.T) {
	s, jenkins := standIn(t, "terminationGracePeriodSeconds: 3")
	s.Kubectl("create", "configmap", "pause", "--from-literal=SECONDS_TO_WAIT=3600")
	s.patch(`progressDeadline: 10s, master: {initContainers: [{name: prepare, image: "localhost/busybox:local",
		command: [sleep, "$(SECONDS_TO_WAIT)"], envFrom: [{configMapRef: {name: pause}}], resources: {requests: {cpu: 1m}}}]}`)
	s.WaitCondition(resource, "Stalled", "True", "ProgressDeadlineExceeded", "init container", "last good revision")
	s.WaitCondition(resource, "Available", "True")
	s.wantBuilds(jenkins, 1)

	uid := s.podUID()
	s.Kubectl("patch", "configmap", "pause", "--patch", `{"data": {"SECONDS_TO_WAIT": "0"}}`)
	s.patch("progressDeadline: null")
	s.wantBuilds(s.serving(uid), 2)
}

func TestAVolumeIsTriedAgainOnceItsKeyExists(t *testing.T) {
	s, jenkins := standIn(t, "")
	s.Kubectl("create", "secret", "generic", "files", "--from-literal=other=value")
	s.patch(`master: {volumes: [{name: files, secret: {secretName: files, items: [{key: wanted, path: wanted}]}}], volumeMounts: [{name: files, mountPath: /files}]}`)
	s.WaitCondition(resource, "Stalled", "True", "VolumeInvalid", "wanted", "last good revision")
	s.WaitCondition(resource, "Available", "True")
	s.wantBuilds(jenkins, 1)

	uid := s.podUID()
	s.Kubectl("patch", "secret", "files", "--patch", `{"stringData": {"wanted": "mended"}}`)
	s.wantBuilds(s.serving(uid), 2)
	s.wantText("the file", s.Kubectl("exec", pod, "--", "cat", "/files/wanted"), "mended")
}

func TestAChangeGoesAheadOnceItsQuotaHasRoom(t *testing.T) {
	s, _ := standIn(t, "")
	s.Kubectl("create", "quota", "small", "--hard=requests.cpu=15m")
	limit := func(cpu string) {
		s.Kubectl("patch", "quota", "small", "--patch", fmt.Sprintf(`{"spec": {"hard": {"requests.cpu": %q}}}`, cpu))
		s.Kubectl("wait", "quota/small", `--for=jsonpath={.status.hard.requests\.cpu}=`+cpu, "--timeout=5m")
	}
	limit("15m")

	t.Log("a serving pod is kept, and then replaced although the quota has no room for both")
	uid := s.podUID()
	s.patch("master: {resources: {requests: {cpu: 20m}}}")
	s.WaitCondition(resource, "Stalled", "True", "PodRefused", "exceeded quota", "present pod is kept")
	s.wantText("the pod", s.podUID(), uid)
	limit("20m")
	s.serving(uid)

	t.Log("a change made while suspended is rolled back, and then tried again")
	s.patch("suspend: true")
	s.WaitCondition(resource, "Ready", "False", "Suspended")
	s.patch("suspend: false, master: {resources: {requests: {cpu: 30m}}}")
	s.WaitCondition(resource, "Stalled", "True", "PodRefused", "last good revision")
	s.WaitCondition(resource, "Available", "True")
	uid = s.podUID()
	limit("30m")
	s.wantBuilds(s.serving(uid), 1)
}
