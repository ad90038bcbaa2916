package graph

// The tags that capaz puts on resources.
const (
	// ClusterTagPrefix and a Cluster's name make CAPZ's ownership tag.
	ClusterTagPrefix = "sigs.k8s.io_cluster-api-provider-azure_cluster_"
	// Owned is the value of that tag, and of the cloud provider's, on a resource that belongs to the cluster.
	Owned = "owned"
	// OwnerTag adds what CAPZ's tag lacks: the namespace, and the machine or pool. It is set only at creation.
	OwnerTag = "capaz_owner"
	// NameTag has the name of the resource that capaz or CAPZ put it on.
	NameTag = "Name"
	// BootstrapHashTag says which bootstrap data a scale set's model has. CAPZ uses the same tag.
	BootstrapHashTag = "capz-custom-data-hash"
)

// Unknown stands in a dry run for a value that Azure assigns at creation, such as a principal ID.
const Unknown = "(known after creation)"
