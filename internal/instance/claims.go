package instance

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

// historyClaim names the claim of the snapshot store, if it has one.
func (in *Instance) historyClaim() string {
	if history := in.Spec.History; history.Volume != nil && !history.Disabled {
		return cmp.Or(history.Volume.ClaimName, "jenkins-operator-history-"+in.Name)
	}
	return ""
}

// FormerHistoryClaim names the claim that history must be carried over from, or nothing.
func (in *Instance) FormerHistoryClaim(state bundle.State) string {
	former := state.Former(in.Spec.History.RestoreFrom).HistoryClaim
	if in.Spec.History.Disabled || former == in.historyClaim() {
		return ""
	}
	return former
}

// homeClaim names the claim of the home, if it has one.
func (in *Instance) homeClaim() string {
	if claim := in.Spec.Master.Persistence; claim != nil {
		return cmp.Or(claim.ClaimName, "jenkins-operator-home-"+in.Name)
	}
	return ""
}

// HistoryClaim renders the claim to make for the snapshot store, or nil. It has no owner.
func (in *Instance) HistoryClaim() *corev1.PersistentVolumeClaim {
	return in.claim(in.historyClaim(), in.Spec.History.Volume)
}

// HomeClaim renders the claim to make for the home, or nil. It has no owner.
func (in *Instance) HomeClaim() *corev1.PersistentVolumeClaim {
	return in.claim(in.homeClaim(), in.Spec.Master.Persistence)
}

func (in *Instance) claim(name string, spec *v1alpha2.Claim) *corev1.PersistentVolumeClaim {
	if name == "" || spec.ClaimName != "" {
		return nil
	}
	return &corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: ClaimKind},
		ObjectMeta: in.Meta(name),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName: spec.StorageClassName,
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: *cmp.Or(spec.Size, new(resource.MustParse("10Gi")))},
			},
		},
	}
}
