package takeover

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"majordomo/api/v1alpha2"
	"majordomo/test/harness"
	"majordomo/test/images"
)

const stockBackup = `{action: {exec: {command: [/home/user/bin/backup.sh]}}}`

// withSidecar has an interval so long that every backup has another cause.
func withSidecar(name, image string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %[1]s-backup}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata: {name: %[1]s}
spec:
  master:
    terminationGracePeriodSeconds: 1
    volumes: [{name: backup, persistentVolumeClaim: {claimName: %[1]s-backup}}]
    containers:
    - {name: jenkins-master, image: %[2]q, resources: {requests: {cpu: 10m}}}
    - name: backup
      image: %[3]q
      imagePullPolicy: IfNotPresent
      resources: {requests: {cpu: 10m}}
      env: [{name: BACKUP_DIR, value: /backup}, {name: JENKINS_HOME, value: /jenkins-home},
        {name: BACKUP_COUNT, value: "4"}, {name: BACKUP_CLEANUP_INTERVAL, value: "2"}]
      volumeMounts: [{name: jenkins-home, mountPath: /jenkins-home}, {name: backup, mountPath: /backup}]
  backup: {containerName: backup, interval: 3600, makeBackupBeforePodDeletion: true, action: {exec: {command: [/home/user/bin/backup.sh]}}}
  restore:
    containerName: backup
    action: {exec: {command: [/home/user/bin/restore.sh]}}
    getLatestAction: {exec: {command: [/home/user/bin/get-latest.sh]}}`, name, image, images.UpstreamSidecar)
}

// recreateJob does what a seed job would: the sidecar's archives leave a job's config.xml out.
func (s site) recreateJob() harness.Jenkins {
	s.t.Helper()
	jenkins := s.Jenkins(s.name)
	jenkins.WaitPath("/api/json")
	s.check(jenkins.CreatePipeline(s.t.Context(), "app", "echo 'built'"))
	return jenkins
}

func (s site) awaitBackupAfter(number uint64) v1alpha2.JenkinsStatus {
	s.t.Helper()
	return s.awaitStatus(fmt.Sprint("a backup after number ", number), func(status v1alpha2.JenkinsStatus) bool {
		return status.LastBackup > number && status.PendingBackup == status.LastBackup
	})
}

func (s site) backUpNow() uint64 {
	s.t.Helper()
	last := s.resource().Status.PendingBackup
	s.Kubectl("patch", s.object(), "--subresource=status", "--type=merge", fmt.Sprintf(`--patch={"status": {"pendingBackup": %d}}`, last+1))
	return s.awaitBackupAfter(last).LastBackup
}

// awaitRestored waits for the next pod and its first backup.
func (s site) awaitRestored(old *corev1.Pod) v1alpha2.JenkinsStatus {
	s.t.Helper()
	s.awaitNewPod(old.UID)
	s.WaitCondition(s.object(), "BackedUp", "True", "BackupTaken")
	return s.resource().Status
}

// newSidecarSite has our manager, the sidecar's image and the stand-in's, whose name it returns.
func newSidecarSite(t *testing.T) (site, string) {
	t.Helper()
	s := newSite(t, "a")
	s.importSidecar()
	standIn := harness.NeedStandIn(t)
	s.applyCRDs()
	s.installManager(harness.ManagerImage(t))
	return s, standIn
}

// TestSidecar runs the Jenkins Operator's own scripts, unchanged, in our pod.
func TestSidecar(t *testing.T) {
	t.Parallel()
	s, standIn := newSidecarSite(t)
	s.Apply(withSidecar("a", standIn))
	s.Apply(strings.NewReplacer("[/home/user/bin/backup.sh]", "[sleep, 1h]", "[/home/user/bin/get-latest.sh]", "[echo, none]",
		"  master:\n", "  master:\n    persistence: {}\n").Replace(withSidecar("hung", standIn)))

	s.step("the first backup of an empty directory is number 1", func(s site) {
		status := s.awaitBackupAfter(0)
		if status.LastBackup != 1 || status.RestoredBackup != 1 || status.LastSnapshotTime == nil {
			s.t.Errorf("the status is %+v", status)
		}
		s.WaitCondition(s.object(), "Ready", "True")
		if files := s.inSidecar("ls -A /backup"); files != "1.tar.zstd" {
			s.t.Errorf("the directory holds %q", files)
		}
	})
	s.step("Jenkins does not start blank while get-latest fails", func(s site) {
		s = s.named("hung")
		s.WaitCondition(s.object(), "Ready", "False", "RestoreFailed", "spec.restore.getLatestAction must print")
		s.WaitCondition(s.object(), "Available", "False")
		s.patch(`{restore: {getLatestAction: {exec: {command: [echo, "-1"]}}}}`)
	})
	s.step("a hung command delays nothing, not even its own Jenkins", func(s site) {
		hung := s.named("hung")
		hung.awaitStatus("a backup to begin", func(status v1alpha2.JenkinsStatus) bool { return status.PendingBackup == 1 })
		hung.patch("{service: {type: NodePort}}")
		hung.WaitCondition(hung.object(), "Ready", "True")
		if status := hung.resource().Status; status.LastBackup != 0 {
			s.t.Errorf("the status is %+v", status)
		}
	})
	s.step("a persistent home that Jenkins has used is not restored over", func(s site) {
		s = s.named("hung")
		s.inSidecar("touch /jenkins-home/secret.key") // as a real Jenkins does
		old := s.pod()
		s.patch(`{backup: {action: {exec: {command: ["true"]}}}, restore: {action: {exec: {command: ["false"]}}, getLatestAction: {exec: {command: [echo, "5"]}}}}`)
		s.WaitCondition(s.object(), "Ready", "True")
		s.Kubectl("delete", "pod", old.Name, "--wait=false")
		if status := s.awaitRestored(old); status.LastBackup <= 5 {
			s.t.Errorf("the status is %+v", status)
		}
		s.Kubectl("delete", s.object())
	})
	s.step("a backup precedes our restart", func(s site) {
		s.recreateJob().Succeed("app")
		old := s.pod()
		s.restart("1")
		if status := s.awaitRestored(old); status.RestoredBackup != 2 || status.LastBackup != 3 || status.BackupDoneBeforePodDeletion {
			s.t.Errorf("the status is %+v", status)
		}
		s.recreateJob()
		s.mustHaveBuilds("app", 1)
	})
	s.step("a backup follows another's deletion, even with the status lost", func(s site) {
		s.Jenkins(s.name).Succeed("app")
		old := s.pod()
		s.Kubectl("patch", s.object(), "--subresource=status", "--type=json", `--patch=[{"op": "replace", "path": "/status", "value": {}}]`)
		s.WaitCondition(s.object(), "Ready", "True")
		s.mustKeepPod(old.UID)
		s.Kubectl("delete", "pod", old.Name, "--grace-period=120", "--wait=false")
		s.awaitStatus("the last backup", func(status v1alpha2.JenkinsStatus) bool {
			return status.BackupDoneBeforePodDeletion && status.BaseConfigurationCompletedTime == nil && status.UserConfigurationCompletedTime == nil
		})
		s.Kubectl("delete", "pod", old.Name, "--force")
		if status := s.awaitRestored(old); status.RestoredBackup != 4 || status.LastBackup != 5 {
			s.t.Errorf("the status is %+v", status)
		}
		s.recreateJob()
		s.mustHaveBuilds("app", 2)
	})
	s.step("a failing backup keeps the pod, and its output stays out of the status", func(s site) {
		old := s.pod()
		s.patch(`{backup: {interval: 1, action: {exec: {command: [sh, -c, "echo hunter$((1+1)): No space left on device >&2; exit 3"]}}}}`)
		failed := s.WaitCondition(s.object(), "BackedUp", "False", "BackupFailed", "status 3 (No space left on device)")
		if strings.Contains(failed.Message, "hunter2") {
			s.t.Errorf("the condition says %q", failed.Message)
		}
		s.restart("2")
		s.WaitCondition(s.object(), "Ready", "False", "HistoryUnsafe")
		s.Jenkins(s.name).Succeed("app")
		s.mustKeepPod(old.UID)
		s.patch("{backup: " + stockBackup + "}")
		s.awaitRestored(old)
		s.awaitBackupAfter(s.resource().Status.LastBackup + 2)
		s.patch("{backup: {interval: 3600}}")
		s.WaitCondition(s.object(), "Ready", "True")
		s.recreateJob()
		s.mustHaveBuilds("app", 3)
	})
	s.step("recoveryOnce restores once, and numbers keep rising", recoverOnce)
	s.step("a recovery that cannot be made leaves the newest history", recoverInVain)
	s.step("history moves into the snapshot store", func(s site) {
		s.Jenkins(s.name).Succeed("app")
		old := s.pod()
		s.patch(fmt.Sprintf(`{backup: null, restore: null, master: {volumes: null, containers: [{name: jenkins-master, image: %q, resources: {requests: {cpu: 10m}}}]}}`, standIn))
		s.awaitNewPod(old.UID)
		s.mustHaveBuilds("app", 4)
		s.WaitCondition(s.object(), "BackedUp", "True", "SnapshotTaken")
		s.awaitGone("pod/jenkins-operator-handover-" + s.name)
	})
}

func recoverOnce(s site) {
	wanted := s.backUpNow()
	s.Jenkins(s.name).Succeed("app")
	abandoned, old := s.backUpNow(), s.pod()
	s.patch(fmt.Sprintf("{restore: {recoveryOnce: %d}}", wanted))
	generation := s.resource().Generation
	if status := s.awaitRestored(old); status.RestoredBackup != wanted || status.RecoveredOnce != wanted || status.LastBackup <= abandoned {
		s.t.Errorf("after recovering %d and abandoning %d, the status is %+v", wanted, abandoned, status)
	}
	s.recreateJob()
	s.mustHaveBuilds("app", 3)

	old = s.pod()
	s.Kubectl("patch", s.object(), "--subresource=status", "--type=json", `--patch=[{"op": "replace", "path": "/status", "value": {}}]`)
	s.awaitStatus("the status to return", func(status v1alpha2.JenkinsStatus) bool { return status.RecoveredOnce == wanted })
	s.mustKeepPod(old.UID)
	s.restart("3")
	if status := s.awaitRestored(old); status.RestoredBackup <= abandoned || s.resource().Generation != generation {
		s.t.Errorf("the recovery was repeated, or the spec was written: %+v", s.resource())
	}
}

func recoverInVain(s site) {
	old := s.pod()
	s.patch("{restore: {recoveryOnce: 9999}}")
	s.WaitCondition(s.object(), "Stalled", "True", "RecoveryFailed", "9999", "not stored")
	s.backUpNow()
	s.mustKeepPod(old.UID)

	s.Eventually("the sidecar to prune", func() error {
		if files := strings.Fields(s.inSidecar("ls -A /backup")); len(files) != 4 {
			return fmt.Errorf("it keeps %v", files)
		}
		return nil
	})
	s.patch("{restore: {recoveryOnce: 1}}")
	s.awaitRestored(old)
	s.WaitCondition(s.object(), "Stalled", "True", "RecoveryFailed", "backup 1 cannot")
	s.recreateJob()
	s.mustHaveBuilds("app", 3)
	s.patch("{restore: {recoveryOnce: null}}")
	s.WaitCondition(s.object(), "Ready", "True")
}
