//go:build unix

package cpln

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// InboundAgent runs each container as a real agent on this machine, by the official image's entry
// script. Workloads should set JENKINS_AGENT_WORKDIR to a folder that may be written to.
func InboundAgent(entryScript, java, agentJar, logs string) Runner {
	return func(ctx context.Context, container Container) Exit {
		cmd := exec.CommandContext(ctx, "bash", entryScript)
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + logs, "JENKINS_JAVA_BIN=" + java, "JENKINS_AGENT_FILE=" + agentJar,
			"JENKINS_JAVA_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx256m",
		}
		for name, value := range container.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		log, err := os.Create(filepath.Join(logs, filepath.Base(container.Workload)+".log"))
		if err != nil {
			return Exit{Code: 128, Reason: err.Error()}
		}
		defer log.Close()
		cmd.Stdout, cmd.Stderr = log, log
		// A container's processes all end with it.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		_ = cmd.Run()
		return Exit{Code: cmd.ProcessState.ExitCode(), Reason: "Error"}
	}
}
