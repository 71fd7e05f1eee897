// Package localjenkins runs a real Jenkins on loopback, outside any cluster and without our supervisor.
package localjenkins

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"majordomo/internal/plugins"
	"majordomo/test/images"
	"majordomo/test/jenkinsapi"
)

//go:embed setup.groovy
var setup []byte

// Pipeline names the plugins that a scripted Pipeline with node and sh needs.
var Pipeline = []string{"workflow-job", "workflow-cps", "workflow-durable-task-step", "workflow-basic-steps"}

// Jenkins is a running Jenkins, and a client with an administrator's API token.
type Jenkins struct {
	jenkinsapi.Client
	Home string
	// Env and JavaOptions apply from the next Start.
	Env, JavaOptions []string

	parts   images.Parts
	port    int
	process *exec.Cmd
	exited  chan struct{}
}

// New prepares a home with the named plugins and all that they need.
func New(parts images.Parts, home string, wanted ...string) (*Jenkins, error) {
	listener, err := listenOnSparePort()
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	j := &Jenkins{Home: home, parts: parts, port: listener.Addr().(*net.TCPAddr).Port}
	j.Client = jenkinsapi.Client{URL: "http://" + listener.Addr().String(), User: "admin", Secret: "11" + strings.Repeat("0123456789abcdef", 2)}
	return j, errors.Join(
		os.MkdirAll(filepath.Join(home, "plugins"), 0o755),
		os.MkdirAll(filepath.Join(home, "init.groovy.d"), 0o755),
		os.WriteFile(filepath.Join(home, "init.groovy.d", "setup.groovy"), setup, 0o644),
		j.link(wanted),
	)
}

// listenOnSparePort stays below the ports that the kernel hands out, or another test could be given
// this one while Jenkins is down.
func listenOnSparePort() (listener net.Listener, err error) {
	for range 20 {
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", 20000+rand.IntN(10000))); err == nil {
			break
		}
	}
	return listener, err
}

func (j *Jenkins) link(names []string) error {
	for _, name := range names {
		source := filepath.Join(j.parts.Plugins, name+".hpi")
		if err := os.Symlink(source, filepath.Join(j.Home, "plugins", name+".jpi")); errors.Is(err, os.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		release, err := plugins.ReadArchive(source)
		if err != nil {
			return err
		}
		for _, need := range release.Dependencies {
			if !need.Optional {
				if err := j.link([]string{need.Name}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Java is the program that runs Jenkins.
func (j *Jenkins) Java() string { return filepath.Join(j.parts.JavaHome, "bin", "java") }

// LogFile holds the output of all runs.
func (j *Jenkins) LogFile() string { return filepath.Join(j.Home, "jenkins.log") }

// Start returns once Jenkins serves. It keeps its port from run to run.
func (j *Jenkins) Start(ctx context.Context) error {
	log, err := os.OpenFile(j.LogFile(), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	j.process = exec.Command(j.Java(), append(j.JavaOptions,
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "-Djenkins.install.runSetupWizard=false",
		"-Djenkins.model.Jenkins.slaveAgentPort=-1", "-Dhudson.model.UpdateCenter.never=true",
		"-Dhudson.model.DownloadService.never=true", "-Dhudson.model.UsageStatistics.disabled=true",
		"-jar", j.parts.WAR, "--httpListenAddress=127.0.0.1", "--httpPort="+strconv.Itoa(j.port))...)
	j.process.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "JENKINS_HOME=" + j.Home, "ADMIN_TOKEN=" + j.Secret, "OWN_URL=" + j.URL, "KUBERNETES_MASTER=http://127.0.0.1:1",
	}, j.Env...)
	j.process.Stdout, j.process.Stderr = log, log
	if err := j.process.Start(); err != nil {
		return err
	}
	process, exited := j.process, make(chan struct{})
	j.exited = exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	for {
		if _, err := j.Get(ctx, "/api/json"); err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-exited:
			return fmt.Errorf("Jenkins exited; see %s", j.LogFile())
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// Stop ends Jenkins as a container runtime would.
func (j *Jenkins) Stop() {
	if j.exited == nil {
		return
	}
	_ = j.process.Process.Signal(syscall.SIGTERM)
	select {
	case <-j.exited:
	case <-time.After(time.Minute):
		_ = j.process.Process.Kill()
		<-j.exited
	}
}

// AgentJar saves this Jenkins' agent.jar, and returns its path.
func (j *Jenkins) AgentJar(ctx context.Context) (string, error) {
	path := filepath.Join(j.Home, "agent.jar")
	content, err := j.Get(ctx, "/jnlpJars/agent.jar")
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(content), 0o644)
}
