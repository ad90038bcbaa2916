package migrate

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// PausedByAnnotation names the command that paused a Cluster. It is set and removed in the same write as
// spec.paused, so a Cluster that is paused without it was paused by its user, and stays paused.
const PausedByAnnotation = "infrastructure.cluster.x-k8s.io/capaz-paused-by"

// Clusters lists Cluster API's Clusters, of every provider.
func (s *Session) Clusters(ctx context.Context) ([]*Object, error) {
	return s.List(ctx, schema.GroupVersionKind{Group: capi.Group, Kind: "Cluster"})
}

// Paused reports whether a Cluster is paused, by anyone.
func Paused(cluster *Object) bool {
	return jsondoc.Get(cluster.Object, "spec.paused") == true
}

// PausedHere reports whether this command paused a Cluster, in this run or an earlier one.
func (s *Session) PausedHere(cluster *Object) bool {
	return cluster.GetAnnotations()[PausedByAnnotation] == s.Command
}

// Pause lists the actions that pause those of the Clusters that are running.
func (s *Session) Pause(clusters ...*Object) []Action {
	var actions []Action
	for _, cluster := range clusters {
		if Paused(cluster) {
			continue
		}
		actions = append(actions, s.Edit("pause "+Label(cluster), cluster, func(cluster *Object) error {
			if Paused(cluster) {
				return nil
			}
			Annotate(cluster, PausedByAnnotation, s.Command)
			return unstructured.SetNestedField(cluster.Object, true, "spec", "paused")
		}))
	}
	return actions
}

// Unpause returns the action that undoes Pause. It leaves a Cluster that this command did not pause as it is.
func (s *Session) Unpause(cluster *Object) Action {
	return s.Edit("unpause "+Label(cluster), cluster, func(cluster *Object) error {
		if s.PausedHere(cluster) {
			Annotate(cluster, PausedByAnnotation, "")
			unstructured.RemoveNestedField(cluster.Object, "spec", "paused")
		}
		return nil
	})
}
