package history

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"majordomo/internal/backup"
	"majordomo/internal/bundle"
)

// These tests need many starts and little of Jenkins, so they run the stand-in.

func TestDefaultVolume(t *testing.T) {
	s, _ := standIn(t, "")
	t.Log("a re-created resource finds its history")
	s.deleteResource()
	s.apply(standInMaster(""))
	jenkins := s.serving("")
	s.wantBuilds(jenkins, 1)

	t.Log("a deleted job comes back in the same pod")
	uid := s.podUID()
	s.check(s.backup(new(backup.SnapshotResult), "create"))
	s.Kubectl("exec", pod, "--", "sh", "-c", `rm -r "$JENKINS_HOME/jobs/app"`)
	s.check(s.backup(new(backup.SnapshotResult), "create"))
	var restored backup.RestoreResult
	s.wantText("an unknown job", fmt.Sprint(s.backup(&restored, "restore", "--job=none")), "not found")
	s.check(s.backup(&restored, "restore", "--job=app"))
	s.wantBuilds(jenkins, 2)
	s.wantText("the pod", s.podUID(), uid)

	t.Log("history is rescued from a claim that was deleted")
	s.Kubectl("delete", "pvc", "jenkins-operator-history-"+name, "--wait=false")
	s.WaitCondition(resource, "BackedUp", "False", "ClaimTerminating")
	s.Kubectl("annotate", resource, "jenkins.io/restart=1")
	s.WaitCondition(resource, "Stalled", "True", "HistoryUnsafe", "name another claim")
	s.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: rescue}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	s.patch("history: {volume: {claimName: rescue}}")
	s.wantBuilds(s.serving(uid), 3)
}

func TestMovesBetweenStores(t *testing.T) {
	s, jenkins := standIn(t, "")
	uid, b := s.podUID(), startBucket(s)
	s3 := b.grant(s)

	t.Log("builds of a pod that never became ready come back with the rollback")
	s.patch("history: {s3: " + s3 + "}, master: {readinessProbe: {tcpSocket: {port: 1}}}")
	s.awaitPod(uid, func(current *corev1.Pod) bool {
		jenkins.URL = "http://" + current.Status.PodIP + ":8080"
		return current.Status.PodIP != "" && bundle.ParseReport(current.Annotations).Phase == bundle.Serving
	})
	s.wantBuilds(jenkins, 1)
	s.patch("progressDeadline: 10s")
	s.WaitCondition(resource, "Stalled", "True", "ProgressDeadlineExceeded", "jenkins-master to be ready", "last good revision")
	s.WaitCondition(resource, "Available", "True")
	s.wantBuilds(s.Jenkins(name), 2)

	t.Log("a restoreFrom that was left in the spec leaves nothing behind, and Jenkins waits while the bucket is down")
	s.patch("history: {s3: null, restoreFrom: " + s.Name + "/" + name + "}, master: {readinessProbe: null}")
	s.WaitCondition(resource, "Ready", "True")
	uid = s.podUID()
	b.down.Store(true)
	s.patch("progressDeadline: null, history: {s3: " + s3 + "}")
	s.WaitCondition(resource, "Ready", "False", "waits for its history")
	b.down.Store(false)
	s.wantBuilds(s.serving(uid), 3)
}

func TestAPodIsKeptUntilItsHistoryIsSafe(t *testing.T) {
	s, jenkins := standIn(t, "terminationGracePeriodSeconds: 3")
	uid, b := s.podUID(), startBucket(s)
	s.Kubectl("create", "configmap", "casc", "--from-literal=a.yaml=jenkins: {numExecutors: 1}")
	s.patch("configurationAsCode: {configurations: [{name: casc}]}, history: {s3: " + b.grant(s) + "}")
	s.serving(uid)
	uid = s.podUID()
	s.startFreestyle(jenkins, "slow")

	t.Log("the store fails during a drain, so Jenkins is started again")
	s.Kubectl("annotate", resource, "jenkins.io/restart=1")
	s.WaitCondition(resource, "Ready", "False", "Draining", "slow #1")
	b.down.Store(true)
	s.Kubectl("exec", pod, "--", "touch", releaseFile)
	s.WaitCondition(resource, "Ready", "False", "HistoryUnsafe")
	s.wantText("the log", jenkins.WaitPath("/job/slow/1/consoleText"), "SUCCESS")
	s.wantBuilds(jenkins, 1)

	t.Log("a restarted container still knows that its home is not saved")
	_, _ = s.TryKubectl("exec", pod, "--", "sh", "-c", "kill 1")
	s.awaitPod("", func(current *corev1.Pod) bool {
		problem := bundle.ParseReport(current.Annotations).Problem
		return string(current.UID) != uid || (problem != nil && strings.Contains(problem.Message, "waits for its history"))
	})
	s.wantText("the pod", s.podUID(), uid)
	b.down.Store(false)
	s.wantBuilds(s.serving(uid), 2)
}
