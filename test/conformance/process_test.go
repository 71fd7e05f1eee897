package conformance_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"majordomo/internal/bridge"
	"majordomo/test/images"
	"majordomo/test/jenkinsapi"
	"majordomo/test/machine"
	"majordomo/test/updatecenter"
)

const patience = 3 * time.Minute

// subject is a Jenkins or the stand-in, run on loopback as a supervisor would run it.
type subject struct {
	command       []string
	port          string
	home, secrets string
	bridge        bridge.Client
	account       bridge.Account
	admin, nobody jenkinsapi.Client

	process *exec.Cmd
	ended   chan struct{}
	log     string
}

func standIn(t *testing.T) *subject {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in is built for Linux")
	}
	programs, err := images.Compile(t.Context(), runtime.GOARCH, "./test/standin")
	check(t, err)
	s := newSubject(t)
	s.command = []string{filepath.Join(programs, "standin")}
	return s
}

func realJenkins(t *testing.T) *subject {
	war, pluginDir := machine.Require(t, "JENKINS_WAR"), machine.Require(t, "JENKINS_PLUGINS")
	java, s := machine.Java(t), newSubject(t)
	s.command = []string{java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.awt.headless=true",
		"-Djenkins.install.runSetupWizard=false", "-Dhudson.model.UsageStatistics.disabled=true",
		"-Dhudson.model.UpdateCenter.never=true", "-Dhudson.model.DownloadService.never=true",
		// Jenkins' daily check ignores those two, and would call the public update centre.
		"-Dhudson.model.UpdateCenter.updateCenterUrl=" + s.nobody.URL + "/", "-jar", war}
	archives, err := filepath.Glob(filepath.Join(pluginDir, "*.[hj]pi"))
	check(t, errors.Join(err, os.Mkdir(filepath.Join(s.home, "plugins"), 0o755)))
	for _, archive := range archives {
		name := strings.TrimSuffix(filepath.Base(archive), filepath.Ext(archive))
		if name != "kubernetes-credentials-provider" { // it needs an API server
			check(t, os.Symlink(archive, filepath.Join(s.home, "plugins", name+".jpi")))
		}
	}
	return s
}

func newSubject(t *testing.T) *subject {
	port := strconv.Itoa(freePort(t))
	s := &subject{
		port: port,
		home: t.TempDir(), secrets: t.TempDir(), log: filepath.Join(t.TempDir(), "log"),
		bridge:  bridge.Client{RunDir: t.TempDir(), Settings: bridge.Settings{Port: freePort(t), Token: rand.Text()}},
		account: bridge.Account{User: "admin", Password: rand.Text(), Token: fmt.Sprintf("11%x", rand.Text()[:16]), AgentKey: make([]byte, 32)},
		nobody:  jenkinsapi.Client{URL: "http://127.0.0.1:" + port},
	}
	s.admin = jenkinsapi.Client{URL: s.nobody.URL, User: s.account.User, Secret: s.account.Token}
	t.Cleanup(func() {
		if s.process != nil {
			_ = s.process.Process.Kill() // it may have ended
			<-s.ended
		}
		if log, _ := os.ReadFile(s.log); t.Failed() {
			t.Logf("the end of its log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return s
}

// start returns once the bridge answers.
func (s *subject) start(t *testing.T) {
	check(t, errors.Join(bridge.Install(s.home, s.bridge.RunDir), bridge.WriteSettings(s.bridge.RunDir, s.bridge.Settings)))
	log, err := os.Create(s.log)
	check(t, err)
	defer log.Close()
	process := exec.Command(s.command[0], append(s.command[1:], "--httpListenAddress=127.0.0.1", "--httpPort="+s.port)...)
	process.Stdout, process.Stderr = log, log
	process.Env = []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "JENKINS_HOME=" + s.home, "SECRETS=" + s.secrets,
		"JENKINS_VERSION=" + updatecenter.Core, bridge.RunDirEnv + "=" + s.bridge.RunDir, "KUBERNETES_MASTER=" + s.nobody.URL}
	check(t, process.Start())
	s.process, s.ended = process, make(chan struct{})
	go func() {
		_ = process.Wait() // stop reads the status
		close(s.ended)
	}()
	s.state(t)
}

func (s *subject) stop(t *testing.T) (exitStatus int) {
	check(t, s.process.Process.Signal(syscall.SIGTERM))
	select {
	case <-s.ended:
	case <-time.After(patience):
		t.Fatal("it outlived SIGTERM")
	}
	return s.process.ProcessState.ExitCode()
}

func (s *subject) state(t *testing.T) bridge.State {
	t.Helper()
	return s.waitState(t, "the bridge", func(bridge.State) bool { return true })
}

// waitState returns the first state that suits, with all the folders that changed on the way.
func (s *subject) waitState(t *testing.T, what string, suits func(bridge.State) bool) bridge.State {
	t.Helper()
	ctx := deadline(t)
	var last bridge.State
	for {
		state, err := s.bridge.State(ctx, last.Counter, 200*time.Millisecond)
		if err == nil {
			state.Changed = append(last.Changed, state.Changed...)
			if last = state; suits(state) {
				return state
			}
		}
		select {
		case <-s.ended:
			t.Fatalf("it ended while the test waited for %s", what)
		case <-ctx.Done():
			t.Fatalf("waiting for %s: %+v, %v", what, last, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
