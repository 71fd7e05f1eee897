package jenkins

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// formerOwners are the names under which versions of the Jenkins Operator wrote fields.
var formerOwners = sets.New("manager", "jenkins-operator")

// inheritFields makes the Jenkins Operator's fields ours. Otherwise an apply could never remove one,
// and a changed port would be added beside the old. Only an object that is not yet cached shows its owners.
func (p *pass) inheritFields(ctx context.Context, existing client.Object) error {
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(existing, formerOwners, fieldOwner)
	if err != nil || patch == nil {
		return err
	}
	return p.client.Patch(ctx, existing, client.RawPatch(types.JSONPatchType, patch))
}

// refuseSecondController keeps a pod from sharing the Services with the Jenkins Operator's Deployment.
func (p *pass) refuseSecondController(ctx context.Context) error {
	if p.jenkins.Annotations["jenkins.io/use-deployment"] != "true" {
		return nil
	}
	var deployment appsv1.Deployment
	if found, err := find(ctx, p.live, p.key(bundle.PodName(p.jenkins.Name)), &deployment); !found || !p.owns(&deployment) {
		return err
	}
	p.lookAgain(recheck)
	return stalled("DeploymentRemains", "the Jenkins Operator's Deployment still runs Jenkins, and has no backup. Copy what you need from it, "+
		"then run: kubectl delete deployment %s --namespace %s", deployment.Name, deployment.Namespace)
}

// clearLeftovers deletes what only the pod before needed. The Jenkins Operator's objects are not in the cache.
func (p *pass) clearLeftovers(ctx context.Context) error {
	failures := p.dismissCarrier(ctx)
	if p.status.OperatorVersion == "" && p.state.Good.ID == "" {
		return failures // there was no pod before
	}
	for name, object := range map[string]client.Object{
		"jenkins-operator-scripts-" + p.jenkins.Name:            &corev1.ConfigMap{},
		"jenkins-operator-init-configuration-" + p.jenkins.Name: &corev1.ConfigMap{},
		"jenkins-operator-base-configuration-" + p.jenkins.Name: &corev1.ConfigMap{},
		instance.SeedAgentName(p.jenkins.Name):                  &appsv1.Deployment{},
	} {
		found, err := p.findAnywhere(ctx, name, object)
		if found && p.owns(object) && object.GetLabels()[instance.WatchLabel] == "" {
			err = p.delete(ctx, object)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
