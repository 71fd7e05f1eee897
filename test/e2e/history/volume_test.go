package history

import (
	"fmt"
	"testing"

	"majordomo/internal/backup"
	"majordomo/test/harness"
)

// TestDefaultVolume needs many starts and little of Jenkins, so it runs the stand-in.
func TestDefaultVolume(t *testing.T) {
	master := "master: {image: " + harness.NeedStandIn(t) + ", resources: {requests: {cpu: 10m}}}"
	harness.NeedManager(t)
	s := site{harness.New(t), t}
	s.Restrict()
	s.apply(master)
	jenkins := s.serving("")
	s.check(jenkins.CreatePipeline(t.Context(), "app", `echo "built"`))
	jenkins.Succeed("app")
	wantBuilds := func(last int) {
		t.Helper()
		for number := 1; number <= last; number++ {
			jenkins.WaitPath(fmt.Sprintf("/job/app/%d/consoleText", number))
		}
		if number := jenkins.Succeed("app").Number; number != last+1 {
			t.Fatalf("the build after %d is %d", last, number)
		}
	}

	t.Log("a re-created resource finds its history")
	s.deleteResource()
	s.apply(master)
	jenkins = s.serving("")
	wantBuilds(1)

	t.Log("a deleted job comes back in the same pod")
	uid := s.podUID()
	s.check(s.backup(new(backup.SnapshotResult), "create"))
	s.Kubectl("exec", pod, "--", "sh", "-c", `rm -r "$JENKINS_HOME/jobs/app"`)
	s.check(s.backup(new(backup.SnapshotResult), "create"))
	var restored backup.RestoreResult
	s.wantText("an unknown job", fmt.Sprint(s.backup(&restored, "restore", "--job=none")), "not found")
	s.check(s.backup(&restored, "restore", "--job=app"))
	wantBuilds(2)
	s.wantText("the pod", s.podUID(), uid)

	t.Log("history moves to a bucket, and Jenkins waits while that is down")
	b := startBucket(s)
	b.down.Store(true)
	s.apply(master + ", history: {s3: " + b.grant(s) + "}")
	s.WaitCondition(resource, "Ready", "False", "waits for its history")
	b.down.Store(false)
	s.serving(uid)
	wantBuilds(3)

	t.Log("it moves back over the stale store on the claim")
	uid = s.podUID()
	s.apply(master)
	s.serving(uid)
	wantBuilds(4)
}
