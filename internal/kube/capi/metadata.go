package capi

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Group is Cluster API's own API group.
const Group = "cluster.x-k8s.io"

// Labels and annotations of the provider contract.
const (
	ClusterNameLabel     = Group + "/cluster-name"
	ControlPlaneLabel    = Group + "/control-plane"
	DeploymentNameLabel  = Group + "/deployment-name"
	SetNameLabel         = Group + "/set-name"
	WatchFilterLabel     = Group + "/watch-filter"
	ContractV1beta2Label = Group + "/v1beta2"

	PausedAnnotation        = Group + "/paused"
	ManagedByAnnotation     = Group + "/managed-by"
	BlockMoveAnnotation     = "clusterctl." + Group + "/block-move"
	DeleteForMoveAnnotation = "clusterctl." + Group + "/delete-for-move"
)

// Ref is a reference to a provider's object: v1beta2 has its group, v1beta1 its API version.
type Ref struct {
	APIGroup   string `json:"apiGroup,omitempty"`
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name,omitempty"`
}

// Is reports whether the reference is to an object of the given group and kind.
func (r Ref) Is(group, kind string) bool {
	return r.Kind == kind && r.Group() == group
}

// Group is the API group, under either version's spelling.
func (r Ref) Group() string { return cmp.Or(r.APIGroup, groupOf(r.APIVersion)) }

// OwnerName is the name of obj's owner of the given Cluster API kind, or empty. Owners are matched by name,
// because UIDs do not survive a move or a restore.
func OwnerName(obj metav1.Object, kind string) string {
	for _, owner := range obj.GetOwnerReferences() {
		if owner.Kind == kind && groupOf(owner.APIVersion) == Group {
			return owner.Name
		}
	}
	return ""
}

// ClusterName is the name of the Cluster that obj belongs to, or empty.
func ClusterName(obj metav1.Object) string {
	return cmp.Or(OwnerName(obj, "Cluster"), obj.GetLabels()[ClusterNameLabel])
}

// Annotated reports whether obj has an annotation, of any value.
func Annotated(obj metav1.Object, annotation string) bool {
	_, ok := obj.GetAnnotations()[annotation]
	return ok
}

// Paused reports whether obj or its Cluster, which may be nil, is paused.
func Paused(obj metav1.Object, cluster *Cluster) bool {
	return Annotated(obj, PausedAnnotation) || cluster != nil && cluster.Spec.Paused
}

// GoneOrDeleting reports whether an object is being deleted or, if it is nil, is gone.
func GoneOrDeleting[T any, P interface {
	*T
	metav1.Object
}](obj P) bool {
	return obj == nil || obj.GetDeletionTimestamp() != nil
}

func groupOf(apiVersion string) string {
	group, _, _ := strings.Cut(apiVersion, "/")
	return group
}
