//go:build linux

package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/johannesboyne/gofakes3"

	"majordomo/internal/backup"
	"majordomo/internal/bundle"
	"majordomo/internal/plugins"
	"majordomo/test/jenkinsapi"
)

func (s *soak) checkHistory() {
	s.ledger.Lock()
	defer s.ledger.Unlock()
	line, count := s.ledger.timeline, &s.tally
	for _, b := range s.ledger.builds {
		excuse := line.excuse(b.started, true)
		count.starts.note(excuse == "", !b.replaced)
		if b.replaced {
			s.noteLoss(fmt.Sprintf("%v, which started at %s, has lost its number to another", b.buildID, clock(b.started)), excuse)
		}
	}
	for _, end := range s.ledger.endings {
		excuse, missing := line.excuse(end.at, end.recorded), s.whatIsMissing(end)
		count.ends.note(excuse == "", missing == "")
		count.noteResult(end.job, end.result)
		if missing != "" {
			s.noteLoss(fmt.Sprintf("%v, which ended as %s at %s, %s", end.buildID, end.result, clock(end.at), missing), excuse)
		}
	}
	if count.ends.owed == 0 {
		s.t.Error("no build was seen to end")
	}
}

func clock(at time.Time) string { return at.UTC().Format("15:04:05.000") }

func (s *soak) noteLoss(what, excuse string) {
	if excuse == "" {
		s.t.Error(what)
		excuse = "IT WAS OWED"
	}
	s.tally.losses = append(s.tally.losses, what+": "+excuse)
}

// whatIsMissing asks Jenkins for a build, as a user would.
func (s *soak) whatIsMissing(end *ending) string {
	get := func(page string) (body string) {
		s.Eventually("an answer about "+end.String(), func() (err error) {
			if body, err = s.ask(fmt.Sprintf("/job/%s/%d/%s", end.job, end.number, page)); jenkinsapi.Status(err) == http.StatusNotFound {
				return nil
			}
			return err
		})
		return body
	}
	var shown jenkinsapi.Build
	if json.Unmarshal([]byte(get("api/json?tree=result,building")), &shown) != nil {
		return "is gone"
	}
	switch console := get("consoleText"); {
	case end.replaced || !strings.Contains(console, end.mark):
		return "has given way to another"
	case shown.Building || shown.Result != end.result:
		return fmt.Sprintf("now has the result %q", shown.Result)
	case !strings.Contains(console, "Finished: "+end.result):
		return "has lost the end of its log"
	}
	return ""
}

var expectedObject = regexp.MustCompile(`^(pod/jenkins-a|configmap/(files|kube-root-ca\.crt|jenkins-operator-state-\w+)|secret/(access|values|jenkins-operator-(credentials|keys)-\w+))$`)

func (s *soak) checkObjects() {
	s.Eventually("all to be gone but the pod, one bundle and what lasts", func() error {
		listed, err := s.TryKubectl("get", "pods,configmaps,secrets,persistentvolumeclaims", "--output=name")
		left := slices.DeleteFunc(strings.Fields(listed), expectedObject.MatchString)
		if err == nil && (len(left) != 1 || !strings.HasPrefix(left[0], "configmap/"+bundle.Name("a", ""))) {
			time.Sleep(time.Second)
			return fmt.Errorf("there are %s", left)
		}
		return err
	})
}

// strayFile matches our own scratch files, agents' nodes and the plugins that come and go.
var strayFile = regexp.MustCompile(`(^|/)(\.majordomo-restoring|\.majordomo-history\.json\.new|\.partial-[^/]*|queue\.xml\.held)$|^nodes/[^/]+$|^plugins/(\.|extra-|broken)[^/]*$`)

func (s *soak) checkHome() {
	wanted := regexp.MustCompile(`^plugins/` + extraPlugin(s.wishes.plugin) + `(\.|$)`)
	s.Eventually("no stray file in the home", func() error {
		var stray []string
		err := fs.WalkDir(os.DirFS(homeOf(s.node.look().pod)), ".", func(path string, _ fs.DirEntry, err error) error {
			if strayFile.MatchString(path) && !wanted.MatchString(path) {
				stray = append(stray, path)
			}
			return err
		})
		if len(stray) > 0 {
			time.Sleep(time.Second)
			return fmt.Errorf("there are %s", stray)
		}
		return err
	})
}

func (s *soak) openStore() *backup.Store {
	owner := s.Name + "/a"
	store, err := backup.Open(backup.Options{Owner: owner, Key: s.Secret(bundle.KeysName("a"), bundle.HistoryKey), S3: &backup.S3{
		Endpoint: s.servers.storeURL, Bucket: bucket, Prefix: owner, Region: "none", AccessKeyID: "soak", SecretAccessKey: "any",
	}})
	s.check(err)
	return store
}

func (s *soak) awaitStored(file string) {
	store, home := s.openStore(), s.t.TempDir()
	s.Eventually("a snapshot with "+file, func() (err error) {
		if _, err = store.Restore(s.t.Context(), home, backup.RestoreOptions{}); err == nil {
			_, err = os.Stat(filepath.Join(home, file))
		}
		return err
	})
}

// storedObject matches what docs/backup-format.md names. Segments that no snapshot needs may stay for an hour.
var storedObject = regexp.MustCompile(`^[^/]+/a/(log/\d{12}\.json|data/[a-z2-7]{26}\.(tar|index)\.zst(\.age)?|blobs/plugin-[^/]+|unneeded\.json|probe)$`)

func (s *soak) storedObjects() (names []string) {
	listed, err := s.servers.objects.ListBucket(bucket, nil, gofakes3.ListBucketPage{})
	s.check(err)
	for _, object := range listed.Contents {
		names = append(names, object.Key)
	}
	return names
}

func (s *soak) checkStore() {
	var verified backup.VerifyResult
	s.Eventually("a verification", func() (err error) {
		verified, err = s.openStore().Verify(s.t.Context())
		return err
	})
	if damaged := verified.Damaged(); len(damaged) > 0 {
		s.t.Errorf("snapshots are damaged: %+v", damaged)
	}
	if stray := slices.DeleteFunc(s.storedObjects(), storedObject.MatchString); len(stray) > 0 {
		s.t.Errorf("the store has stray objects: %s", stray)
	}
	lock, err := plugins.ParseLock(s.Kubectl("get", "configmap", bundle.StateName("a"), `--output=jsonpath={.data.plugins\.lock}`))
	s.check(err)
	s.Eventually("the store to have only the plugins of the last two revisions", func() error {
		blobs := slices.DeleteFunc(s.storedObjects(), func(name string) bool { return !strings.Contains(name, "/blobs/") })
		if len(blobs) > len(lock.Plugins)+1 {
			return fmt.Errorf("it has %d, and %d are in use", len(blobs), len(lock.Plugins))
		}
		return nil
	})
}

func (s *soak) checkSecrets() {
	files, err := os.ReadDir(s.evidence.folder)
	s.check(err)
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(s.evidence.folder, file.Name()))
		s.check(err)
		for value, name := range s.evidence.secrets.Range {
			if at := bytes.Index(content, []byte(value.(string))); at >= 0 {
				s.t.Errorf("%s is in line %d of %s", name, 1+bytes.Count(content[:at], []byte("\n")), file.Name())
			}
		}
		if strings.HasPrefix(file.Name(), "pod_") {
			s.tally.logs++
		}
	}
	if s.tally.logs == 0 || s.servers.notifications.Load() == 0 {
		s.t.Error("there was no log or no notification to search for secrets")
	}
}
