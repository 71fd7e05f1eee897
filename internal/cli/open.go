package cli

import (
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"runtime"
	"strconv"

	"github.com/spf13/cobra"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/cli/command"
	"majordomo/internal/instance"
	"majordomo/internal/podaccess"
)

func openCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open [NAME]",
		Short: "Open a Jenkins in the browser",
		Long: `Open a Jenkins at its public host or, if it has none, through a port on this machine's loopback.
The port is forwarded until you interrupt the command, and keeps working when the pod is replaced.`,
		Example: `  majordomo open example
  majordomo open example --port 9090 --no-browser`,
	}
	port := cmd.Flags().Uint16("port", 0, "forward this local port, even if there is a public host (default: 8080, or any that is free)")
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the address")
	return onJenkins(cmd, func(ctx context.Context, s *session, jenkins *v1alpha2.Jenkins) error {
		in, _ := instance.New(jenkins, instance.Platform{})
		chosen := cmd.Flags().Changed("port")
		if jenkins.Spec.Expose != nil && !chosen {
			s.announce(ctx, jenkins, in.URL(), !*noBrowser)
			return nil
		}
		pod, err := s.access(ctx, jenkins)
		if err != nil {
			return err
		}
		listener, err := listen(ctx, int(*port), chosen)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		s.announce(ctx, jenkins, "http://"+listener.Addr().String()+in.Prefix+"/", !*noBrowser)
		cmd.PrintErrln("Forwarding; press Ctrl-C to stop.")
		for {
			local, err := listener.Accept()
			if ctx.Err() != nil {
				return nil
			}
			if err != nil {
				return err
			}
			go s.relay(ctx, local, pod)
		}
	})
}

// access tries the pod's port once, so that a missing right shows here and not in a browser.
func (s *session) access(ctx context.Context, jenkins *v1alpha2.Jenkins) (podaccess.Pod, error) {
	access := podaccess.Pod{Config: s.Config, Namespace: jenkins.Namespace, Name: bundle.PodName(jenkins.Name)}
	pod, err := s.pod(ctx, jenkins)
	if err != nil {
		return access, err
	}
	if masterStatus(pod).State.Running == nil {
		return access, fmt.Errorf("%s is not running: %s", jenkins.Name, verdictOn(jenkins))
	}
	conn, err := access.Dial(ctx, bundle.HTTPPort)
	if err != nil {
		return access, err
	}
	return access, conn.Close()
}

func listen(ctx context.Context, port int, chosen bool) (net.Listener, error) {
	on := func(port int) (net.Listener, error) {
		return new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
	}
	if !chosen {
		if listener, err := on(bundle.HTTPPort); err == nil {
			return listener, nil
		}
	}
	listener, err := on(port)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --port, or 0 for any", err)
	}
	return listener, nil
}

func (s *session) relay(ctx context.Context, local net.Conn, pod podaccess.Pod) {
	defer func() { _ = local.Close() }()
	remote, err := pod.Dial(ctx, bundle.HTTPPort)
	if err != nil {
		s.cmd.PrintErrln(s.Explain(err))
		return
	}
	go func() {
		_, _ = io.Copy(remote, local)
		_ = remote.Close()
	}()
	_, _ = io.Copy(local, remote)
}

// announce shows the password only on a terminal, since other output ends up in logs.
func (s *session) announce(ctx context.Context, jenkins *v1alpha2.Jenkins, address string, browse bool) {
	s.printf("%s\n", address)
	if terminal := command.Progress(s.cmd); terminal == io.Discard {
		s.cmd.PrintErrln("For the login, run:", s.hint("credentials", jenkins))
	} else if login, err := s.login(ctx, jenkins); err == nil {
		_, _ = fmt.Fprintf(terminal, "Log in as %s, with the password %s\n", login.User, login.Password)
	}
	if !browse {
		return
	}
	opener := []string{"xdg-open", address}
	switch runtime.GOOS {
	case "darwin":
		opener = []string{"open", address}
	case "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler", address}
	}
	if exec.CommandContext(context.WithoutCancel(ctx), opener[0], opener[1:]...).Start() != nil {
		s.cmd.PrintErrln("No browser could be started; open the address yourself.")
	}
}
