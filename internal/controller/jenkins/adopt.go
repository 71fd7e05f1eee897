package jenkins

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// adoption is how we found a pod of the Jenkins Operator. It has no supervisor, so it serves as it is until something changes.
type adoption struct {
	// Input is the hash of what it stands for. It is empty until the spec is valid.
	Input string `json:"input,omitempty"`
	// Unfinished is set if the Jenkins Operator had not configured it, and Unrestored if it had not restored it.
	Unfinished bool `json:"unfinished,omitempty"`
	Unrestored bool `json:"unrestored,omitempty"`
	// Recovered is a recoveryOnce that was found with it. The Jenkins Operator clears one that it has
	// carried out, and an upgrade from the same values puts it back.
	Recovered uint64 `json:"recovered,omitempty"`

	// Prefix and ByAccount say how to call its API.
	Prefix    string `json:"prefix,omitempty"`
	ByAccount bool   `json:"byAccount,omitempty"`
}

func (p *pass) adopted() bool { return p.pod != nil && podHash(p.pod) == "" }

func (p *pass) adoption() *adoption { return annotation[adoption](p.pod, instance.AdoptedAnnotation) }

// findUnlabelledPod looks past the cache, where the Jenkins Operator's pod lacks the label to be.
// Its backups must go on even while the spec is invalid.
func (p *pass) findUnlabelledPod(ctx context.Context) error {
	if p.pod != nil {
		return nil
	}
	var pod corev1.Pod
	if found, err := find(ctx, p.live, p.key(bundle.PodName(p.jenkins.Name)), &pod); !found || !p.owns(&pod) {
		return err
	}
	p.pod, p.report = &pod, bundle.ParseReport(pod.Annotations)
	return p.label(ctx, p.pod, nil)
}

// adopt notes what a pod of the Jenkins Operator stands for, and reports in place of its supervisor.
func (p *pass) adopt(ctx context.Context) error {
	if !p.adopted() {
		return nil
	}
	found := p.adoption()
	next, commands := p.pod.DeepCopy(), sidecarOf(&p.jenkins.Spec)
	if commands != nil && containerOf(p.pod, commands.Backup.Container) == nil {
		commands = nil
	}
	if found == nil {
		if commands == nil {
			commands = stockSidecar(p.pod, p.jenkins.Spec.Backup.Interval)
		}
		found = p.inspect(commands != nil)
	}
	input, err := p.hashInput(ctx)
	if found.Input == "" && input != "" {
		found.Input, found.Prefix = input, p.in.Prefix
	}
	if p.jenkins.Spec.Restore.RecoveryOnce == 0 {
		found.Recovered = 0
	} else if found.Recovered != 0 && p.state.Recovery.Number == 0 {
		p.state.Recovery = bundle.Recovery{Number: found.Recovered}
	}
	p.outdated = input != "" && (input != found.Input || found.Unfinished)
	if input == found.Input || p.sidecar() == nil {
		noteSidecar(next, commands)
	}
	annotate(next, instance.AdoptedAnnotation, found)

	if p.status.ProvisionStartTime != nil {
		p.status.ProvisionStartTime = &p.pod.CreationTimestamp // or it would count as a new pod
	}
	p.report = bundle.Report{Phase: bundle.Serving, Revision: p.state.Good.ID, Version: p.status.Version, Credentials: p.status.UserAndPasswordHash}
	if input != "" && !p.outdated {
		p.report.Revision = p.in.Revision(p.bundle).ID
	}
	if errand := p.ledger.errand; errand != nil && errand.parting {
		p.report.Phase = bundle.Draining
		if builds := errand.waitingFor.Load(); builds != nil {
			p.report.WaitingFor = *builds
		}
	}
	return errors.Join(err, p.annotatePod(ctx, next))
}

// inspect reads the Jenkins Operator's status, before we first write over it. An empty one tells nothing.
func (p *pass) inspect(hasSidecar bool) *adoption {
	status := p.jenkins.Status
	found := &adoption{
		Unfinished: status.ProvisionStartTime != nil && status.UserConfigurationCompletedTime == nil,
		ByAccount:  p.jenkins.Spec.JenkinsAPISettings.AuthorizationStrategy == v1alpha2.ServiceAccountStrategy,
	}
	if found.Unrestored = found.Unfinished && hasSidecar && status.RestoredBackup == 0; !found.Unrestored {
		found.Recovered = p.jenkins.Spec.Restore.RecoveryOnce
	}
	p.inform(bundle.BaseStage, "PodAdopted", "Adopted pod "+p.pod.Name+" from the Jenkins Operator")
	return found
}

// hashInput covers what only a supervisor could put in force, or is empty if that is not known. Unlike
// a revision's ID, it holds nothing of ours, so that a new manager replaces no pod.
func (p *pass) hashInput(ctx context.Context) (string, error) {
	if p.bundle == nil {
		return "", nil
	}
	// The random password among these makes the hash useless for guessing the others.
	var secrets []map[string][]byte
	for _, name := range slices.Concat([]string{bundle.CredentialsName(p.jenkins.Name)}, p.bundle.CasC.Secrets, p.bundle.Groovy.Secrets) {
		var secret corev1.Secret
		if found, err := find(ctx, p.live, p.key(name), &secret); !found {
			return "", err
		}
		delete(secret.Data, bundle.TokenKey)
		delete(secret.Data, bundle.TokenTimeKey)
		secrets = append(secrets, secret.Data)
	}
	spec, b := &p.jenkins.Spec, p.bundle
	return bundle.Hash([]any{
		p.in.PodHash, secrets, b.CasC.Files, b.MergeCasC, b.Groovy.Files, b.TrustedCA, b.Base.RootURL, b.Base.CreateUser, b.Base.CSRF,
		p.in.Spec.Service.Port, p.in.Spec.SlaveService.Port,
		spec.Master.BasePlugins, spec.Master.Plugins, b.Plugins.Latest, b.Plugins.Skip, b.Plugins.Lock,
		spec.SeedJobs, spec.SeedJobAgentImage, spec.SeedAgent, spec.SSHKnownHosts, spec.BuildPods,
	}), nil
}

// stockSidecar finds the Jenkins Operator's backup-pvc container, which our chart drops from the spec.
func stockSidecar(pod *corev1.Pod, interval uint64) *sidecar {
	at := slices.IndexFunc(pod.Spec.Containers, isStockSidecar)
	if at < 0 {
		return nil
	}
	script := func(name string) command {
		return command{Title: name, Container: pod.Spec.Containers[at].Name, Words: []string{"/home/user/bin/" + name}}
	}
	return &sidecar{Backup: script("backup.sh"), Latest: script("get-latest.sh"), Interval: interval, Parting: true}
}

func isStockSidecar(container corev1.Container) bool {
	return strings.Contains(container.Image, "backup-pvc") && instance.Variable(container.Env, "BACKUP_DIR") != "" && instance.Variable(container.Env, "JENKINS_HOME") != ""
}

// endedContainer names a container of an adopted pod that has ended. Such a pod restarts none.
func (p *pass) endedContainer() string {
	at := slices.IndexFunc(p.pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.State.Terminated != nil })
	if at < 0 || !p.adopted() {
		return ""
	}
	return p.pod.Status.ContainerStatuses[at].Name
}

// adoptedMessage is Ready's message for an adopted pod.
func (p *pass) adoptedMessage() string {
	message := "the Jenkins Operator's pod is serving; the next change replaces it with a supervised one"
	if master := containerOf(p.pod, instance.MasterContainer); master != nil && p.in != nil && master.Image != p.in.Master().Image {
		message += fmt.Sprintf(", which will run %s in place of %s", p.in.Master().Image, master.Image)
	}
	return message
}
