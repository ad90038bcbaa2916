package vm

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// MaxTags is how many additionalTags a VM may have. Azure takes 50 tags, and capaz needs the rest.
const MaxTags = 45

// cloudProviderTagPrefix and a Cluster's name make the tag by which the cloud provider knows a node's resources.
const cloudProviderTagPrefix = "kubernetes.io_cluster_"

// Tags are the additionalTags of a cluster and of one of its machines or pools, and the cloud provider's tag.
func Tags(clusterName string, ofCluster, own map[string]string) plan.Tags {
	return plan.Tags(ofCluster).Merge(own).With(cloudProviderTagPrefix+clusterName, graph.Owned)
}

// Tags are those of a resource that belongs to the VM or the scale set.
func (p *Planner) Tags(id arm.ID) plan.Tags {
	return Tags(p.Network.ClusterName, p.Network.AdditionalTags, p.Spec.AdditionalTags).WithName(id.Name())
}

// TagsPath is the path of the object's additionalTags.
func (p *Planner) TagsPath() *field.Path { return p.SpecPath.Child("additionalTags") }

// TagCount is the number of additionalTags together with the cluster's.
func (p *Planner) TagCount() int {
	return len(p.Network.AdditionalTags.Merge(plan.Tags(p.Spec.AdditionalTags)))
}
