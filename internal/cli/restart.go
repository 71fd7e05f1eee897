package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

func restartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restart NAME",
		Short: "Let running builds end, then replace the pod of a Jenkins",
		Long: `Ask the manager to drain a Jenkins, for at most spec.drainTimeout, and to replace its pod.
The image and the plugins stay at their recorded versions, unless you pass --refresh.`,
		Example: `  majordomo restart example --wait 15m
  majordomo restart example --refresh`,
	}
	refresh := cmd.Flags().Bool("refresh", false, "also take the newest image for the tag, and the newest plugins that are not pinned")
	limit := cmd.Flags().Duration("wait", 0, "wait this long for the new pod to be ready")
	onJenkins(cmd, func(ctx context.Context, s *session, jenkins *v1alpha2.Jenkins) error {
		if jenkins.Spec.Suspend {
			return fmt.Errorf("%s is suspended; set spec.suspend to false to start it", jenkins.Name)
		}
		var old corev1.Pod
		if *limit > 0 {
			if err := s.get(ctx, bundle.PodName(jenkins.Name), &old); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		annotation := v1alpha2.RestartAnnotation
		if *refresh {
			annotation = v1alpha2.RefreshAnnotation
		}
		patch := client.MergeFrom(jenkins.DeepCopy())
		metav1.SetMetaDataAnnotation(&jenkins.ObjectMeta, annotation, time.Now().UTC().Format(time.RFC3339Nano))
		if err := s.client.Patch(ctx, jenkins, patch); err != nil {
			return err
		}
		if now := verdictOn(jenkins); now.Stalled {
			cmd.PrintErrf("The restart may not begin until this is fixed: %s\n", indented(now.String()))
		}
		if *limit == 0 {
			s.printf("Jenkins %s restarts when its builds have ended. Follow it with: %s\n", jenkins.Name, s.hint("status", jenkins))
			return nil
		}
		return s.awaitNewPod(ctx, jenkins, &old, *limit)
	})
	cmd.Args = cobra.ExactArgs(1) // unlike the commands that only read, this one never guesses
	return cmd
}

func (s *session) awaitNewPod(ctx context.Context, jenkins *v1alpha2.Jenkins, old *corev1.Pod, limit time.Duration) error {
	before := verdictOn(jenkins)
	done, err := s.await(ctx, jenkins, limit, func(stuck bool) (bool, error) {
		now := verdictOn(jenkins)
		if stuck && now != before {
			return false, fmt.Errorf("the restart has stalled: %s", now)
		}
		var pod corev1.Pod
		err := s.get(ctx, bundle.PodName(jenkins.Name), &pod)
		return now.Ready && pod.UID != old.UID && masterStatus(&pod).Ready, client.IgnoreNotFound(err)
	})
	if err == nil && !done {
		return fmt.Errorf("after %s no new pod is ready (%s); the restart goes on, see `%s`", limit, verdictOn(jenkins), s.hint("status", jenkins))
	}
	if err == nil {
		s.printf("Jenkins %s has restarted, and is ready.\n", jenkins.Name)
	}
	return err
}
