package jenkins

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
	"majordomo/internal/podaccess"
)

// A handover leaves an archive of a pod's jobs at the root of the next pod's claim, where its
// snapshot store imports it.

//go:embed adopt_handover.sh
var handoverScript string

// queueFile is carried along only right after a drain has written it.
const queueFile = "queue.xml"

// handsOver reports whether the next pod will look for history in a store that this pod has not written to.
func (p *pass) handsOver() bool {
	s := p.sidecar()
	if p.in == nil || p.in.Spec.History.Disabled || p.in.UsesSidecarBackup() || p.target().ID != p.state.Wanted.ID {
		return false
	}
	if p.pod.Annotations[instance.NoStoreAnnotation] != "" || (p.doomed != "" && !p.adopted()) {
		// One that never served has no history.
		return podHash(p.pod) == p.state.Good.PodHash && isRunning(p.pod, instance.MasterContainer)
	}
	_, direct := p.directHandover()
	return (p.adopted() || (s != nil && !s.BesideStore)) && p.restored() && (direct || isRunning(p.pod, instance.MasterContainer))
}

// staleStore is the folder on the claim that a handover sets aside, or nothing. Snapshots from before a
// time with a sidecar, or with the Jenkins Operator, would be restored in place of the archive.
func (p *pass) staleStore() string {
	if p.pod.Annotations[instance.NoStoreAnnotation] != "" {
		return "" // this pod began blank, so those snapshots are the longer history
	}
	return path.Join("majordomo", p.jenkins.Namespace, p.jenkins.Name)
}

// directHandover is possible if a stock sidecar already writes to the root of that claim.
func (p *pass) directHandover() (command, bool) {
	claim, s := p.state.Wanted.HistoryClaim, p.sidecar()
	if p.in == nil || p.in.UsesSidecarBackup() || s == nil || (s.BesideStore && !p.adopted()) || claim == "" {
		return command{}, false
	}
	for _, container := range p.pod.Spec.Containers {
		if isStockSidecar(container) && isRunning(p.pod, container.Name) && slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
			return mount.Name == instance.VolumeOf(&p.pod.Spec, claim) && mount.SubPath+mount.SubPathExpr == "" && path.Clean(mount.MountPath) == path.Clean(instance.Variable(container.Env, "BACKUP_DIR"))
		}) {
			return ownCommand("writing the last archive", container.Name, "bash", "-c", handoverScript, "handover", p.staleStore()), true
		}
	}
	return command{}, false
}

// prepareHandover returns nil once the claim can be written to.
func (p *pass) prepareHandover(ctx context.Context) error {
	if _, direct := p.directHandover(); direct {
		return nil
	}
	claim := p.state.Wanted.HistoryClaim
	if claim == "" {
		return stalled(bundle.HistoryUnsafe, "the pod is kept, since its history can move only to a claim: set spec.history.volume in place of s3, "+
			"and change to s3 once Jenkins is ready. Or delete the pod to go on without its history")
	}
	if made, err := p.makeClaim(ctx, p.in.HistoryClaim()); err != nil {
		return err
	} else if !made {
		p.lookAgain(10 * recheck)
		return stalled(bundle.HistoryUnsafe, "the pod is kept, since the cluster has no default storage class for its history: "+
			"set spec.history.volume.claimName, or accept the loss with spec.history.disabled")
	}
	p.needsCarrier = true
	return p.awaitCarrier(ctx, claim)
}

func (p *pass) planHandover() saver {
	if direct, possible := p.directHandover(); possible {
		planned := p.planBackup(p.sidecar(), direct)
		return func(ctx context.Context, drained bool) (entry, error) {
			done := planned.run(ctx, queueIf(drained)...)
			return done.enter, done.err
		}
	}
	from, to, stale := p.access(p.pod.Name), p.access(carrierName(p.jenkins.Name)), p.staleStore()
	return func(ctx context.Context, drained bool) (entry, error) {
		return func(*pass) {}, carry(ctx, from, to, stale, queueIf(drained))
	}
}

func queueIf(drained bool) []string {
	if drained {
		return []string{queueFile}
	}
	return nil
}

const carrierContainer = "carrier"

var (
	// Status 1 means that a file changed while it was read.
	pack = ownCommand("packing the jobs", instance.MasterContainer, "sh", "-c", `cd "$JENKINS_HOME" && mkdir -p jobs && { tar -czf - jobs "$@" || test $? = 1; }`, "pack")
	// A lone cat would replace the shell and close its output, at which containerd ends the input too.
	receive = ownCommand("writing the archive", carrierContainer, "sh", "-c", "cat >.handover && sync .handover")
	commit  = ownCommand("checking the archive", carrierContainer, "sh", "-ec",
		`tar -tzf .handover jobs >/dev/null; mv .handover "$2.tar.gz"; test ! -d "$1" || mv "$1" "$1.before-$2"`, "commit")
)

// carry streams the jobs through the manager, to a pod that mounts the claim.
func carry(ctx context.Context, from, to podaccess.Pod, staleStore string, files []string) error {
	ctx, cancel := context.WithTimeout(ctx, restoreTimeout)
	defer cancel()
	stream := func(c command, pod podaccess.Pod, stdin io.Reader, stdout io.Writer, args ...string) error {
		var stderr tail
		if err := pod.Exec(ctx, c.Container, slices.Concat(c.Words, args), stdin, stdout, &stderr); err != nil {
			return c.explain(ctx, pod, restoreTimeout, err, &stderr)
		}
		return nil
	}
	reader, writer := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := stream(pack, from, nil, writer, files...)
		packed <- errors.Join(err, writer.Close())
	}()
	err := stream(receive, to, reader, nil)
	_ = reader.Close()
	if err == nil {
		err = <-packed
	}
	if err != nil {
		return err
	}
	// The time is above the number of any backup that the claim may hold.
	return stream(commit, to, nil, nil, staleStore, fmt.Sprint(time.Now().Unix()))
}

func carrierName(jenkins string) string { return "jenkins-operator-handover-" + jenkins }

func (p *pass) awaitCarrier(ctx context.Context, claim string) error {
	var carrier corev1.Pod
	found, err := find(ctx, p.client, p.key(carrierName(p.jenkins.Name)), &carrier)
	switch {
	case err != nil:
		return err
	case !found:
		if err := p.client.Create(ctx, p.carrier(claim)); err != nil {
			return fmt.Errorf("the pod is kept, since pod %s is needed to move its history: %w", carrierName(p.jenkins.Name), err)
		}
	case instance.VolumeOf(&carrier.Spec, claim) == "" || carrier.Status.Phase == corev1.PodFailed:
		err = p.dismissCarrier(ctx)
	case carrier.DeletionTimestamp == nil && isRunning(&carrier, carrierContainer):
		return nil
	default:
		if trouble, _ := podTrouble(&carrier); trouble != nil {
			return trouble
		}
	}
	return cmp.Or[error](err, waiting("MovingHistory", "the present pod serves while pod %s mounts claim %s", carrierName(p.jenkins.Name), claim))
}

// carrier is placed and owned as the next pod will be, so that the volume suits that pod.
func (p *pass) carrier(claim string) *corev1.Pod {
	next := p.in.Pod(instance.PodOptions{})
	pod := &corev1.Pod{ObjectMeta: p.in.Meta(carrierName(p.jenkins.Name)), Spec: next.Spec}
	pod.Labels["app"] = "jenkins-handover" // the Services must not select it
	p.own(pod)
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("128Mi")}
	spec := &pod.Spec
	spec.InitContainers, spec.AutomountServiceAccountToken, spec.TerminationGracePeriodSeconds = nil, new(false), new(int64(1))
	spec.Volumes = []corev1.Volume{{Name: "history", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
	}}}
	spec.Containers = []corev1.Container{{
		Name: carrierContainer, Image: containerOf(p.pod, instance.MasterContainer).Image, ImagePullPolicy: corev1.PullIfNotPresent,
		Command: []string{"sleep", "86400"}, WorkingDir: bundle.HistoryDir, SecurityContext: next.Spec.Containers[0].SecurityContext,
		VolumeMounts: []corev1.VolumeMount{{Name: "history", MountPath: bundle.HistoryDir}},
		Resources:    corev1.ResourceRequirements{Limits: size, Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m")}},
	}}
	// Most claims attach to one node at a time.
	if instance.VolumeOf(&p.pod.Spec, claim) != "" {
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{p.pod.Spec.NodeName}},
			}}},
		}}}
		spec.NodeSelector, spec.Tolerations = nil, p.pod.Spec.Tolerations
	}
	return pod
}

func (p *pass) dismissCarrier(ctx context.Context) error {
	return p.dismiss(ctx, carrierName(p.jenkins.Name))
}
