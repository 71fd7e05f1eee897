package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs [NAME]",
		Short: "Print the log of a Jenkins and its supervisor, or of a seed job",
		Example: `  majordomo logs example -f --tail 50
  majordomo logs example --seed jobs`,
	}
	var options corev1.PodLogOptions
	flags := cmd.Flags()
	flags.BoolVarP(&options.Follow, "follow", "f", false, "go on printing until the container ends")
	flags.BoolVarP(&options.Previous, "previous", "p", false, "print the log from before the container's last restart")
	flags.BoolVar(&options.Timestamps, "timestamps", false, "begin each line with its time")
	flags.StringVarP(&options.Container, "container", "c", instance.MasterContainer, "the container")
	tail := flags.Int64("tail", -1, "print only this many of the last lines")
	since := flags.Duration("since", 0, "print only what is newer than this, such as 10m")
	seed := flags.String("seed", "", "print the console of the last build of the seed job with this `ID`")
	for _, name := range []string{"follow", "previous", "timestamps", "container", "tail", "since"} {
		cmd.MarkFlagsMutuallyExclusive("seed", name)
	}
	return onJenkins(cmd, func(ctx context.Context, s *session, jenkins *v1alpha2.Jenkins) error {
		if *tail >= 0 {
			options.TailLines = tail
		}
		if *since > 0 {
			options.SinceSeconds = new(max(int64(since.Seconds()), 1))
		}
		var log io.ReadCloser
		var err error
		if *seed != "" {
			log, err = s.seedLog(ctx, jenkins, *seed)
		} else {
			log, err = s.podLog(ctx, jenkins, &options)
		}
		if err != nil {
			return err
		}
		defer func() { _ = log.Close() }()
		if _, err := io.Copy(cmd.OutOrStdout(), log); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

func (s *session) podLog(ctx context.Context, jenkins *v1alpha2.Jenkins, options *corev1.PodLogOptions) (io.ReadCloser, error) {
	pod, err := s.pod(ctx, jenkins)
	if err != nil {
		return nil, err
	}
	if pod.Spec.NodeName == "" {
		return nil, fmt.Errorf("%s has no log, since its pod has no node yet: %s", jenkins.Name, verdictOn(jenkins))
	}
	core, err := coreclient.NewForConfig(s.Config)
	if err != nil {
		return nil, err
	}
	log, err := core.Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if apierrors.IsBadRequest(err) {
		return nil, fmt.Errorf("%w; see `%s`", err, s.hint("status", jenkins))
	}
	return log, err
}

func (s *session) seedLog(ctx context.Context, jenkins *v1alpha2.Jenkins, id string) (io.ReadCloser, error) {
	var ids []string
	for _, seed := range jenkins.Spec.SeedJobs {
		ids = append(ids, seed.ID)
	}
	if !slices.Contains(ids, id) {
		return nil, fmt.Errorf("%s has no seed job %q; use one of %q", jenkins.Name, id, ids)
	}
	login, err := s.login(ctx, jenkins)
	if err != nil {
		return nil, err
	}
	pod, err := s.access(ctx, jenkins)
	if err != nil {
		return nil, err
	}
	in, _ := instance.New(jenkins, instance.Platform{})
	page := "/job/" + url.PathEscape(bundle.SeedJobName(id)) + "/lastBuild/consoleText"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s%s", bundle.HTTPPort, in.Prefix, page), nil)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(login.User, cmp.Or(login.Token, login.Password))
	client := pod.HTTPClient()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w; see `%s`", err, s.hint("status", jenkins))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	_ = response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("seed job %s has no build yet; see `%s`", id, s.hint("status", jenkins))
	}
	return nil, fmt.Errorf("the answer to user %s was %s; run `%s`, log in as yourself, and go to %s", login.User, response.Status, s.hint("open", jenkins), page)
}
