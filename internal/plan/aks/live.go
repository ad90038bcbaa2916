// Package aks has the decisions that the managed kinds and the ASO kinds share: which version and node count to ask
// for, and when a pool may be deleted. Their plans are in packages managed and aso.
package aks

import (
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Port is where every AKS API server listens.
const Port = 443

// Cluster is what capaz reads of a managed cluster. The zero value is one that does not exist.
type Cluster struct {
	arm.Live `json:"-"`

	// KubernetesVersion is what was asked for, which may lack the patch. CurrentKubernetesVersion is what runs.
	KubernetesVersion, CurrentKubernetesVersion string

	DNSPrefix, FQDN, PrivateFQDN, NodeResourceGroup string

	AgentPoolProfiles      []Pool
	DisableLocalAccounts   bool
	AADProfile             struct{ Managed bool }
	APIServerAccessProfile struct{ EnablePrivateCluster, EnablePrivateClusterPublicFQDN bool }
	AutoUpgradeProfile     struct{ UpgradeChannel string }
	HTTPProxyConfig        struct{ NoProxy []string }
	OIDCIssuerProfile      struct{ IssuerURL string }
	PowerState             struct{ Code string }
}

// Pool is what capaz reads of an agent pool. The zero value is one that does not exist.
type Pool struct {
	Name, Mode, Type, ProvisioningState             string
	OrchestratorVersion, CurrentOrchestratorVersion string

	Count, MinCount, MaxCount int32
	EnableAutoScaling         bool

	VnetSubnetID arm.ID
	NodeTaints   []string
}

// ReadCluster decodes a managed cluster.
func ReadCluster(live arm.Live) (Cluster, error) {
	body, err := arm.Decode[struct{ Properties Cluster }](live)
	body.Properties.Live = live
	return body.Properties, err
}

// ReadPool decodes an agent pool.
func ReadPool(live arm.Live) (Pool, error) {
	body, err := arm.Decode[struct{ Properties Pool }](live)
	body.Properties.Name = live.ID.Name()
	return body.Properties, err
}

// Exists reports whether Azure has the pool.
func (p Pool) Exists() bool { return p.Name != "" }

// System reports whether the pool may run the cluster's own pods.
func (p Pool) System() bool { return strings.EqualFold(p.Mode, "System") }

// Stopped reports whether someone has stopped the cluster. AKS then takes no change to it.
func (c Cluster) Stopped() bool { return strings.EqualFold(c.PowerState.Code, "Stopped") }

// CanChange is nil unless the cluster is stopped.
func (c Cluster) CanChange() error {
	if !c.Stopped() {
		return nil
	}
	return outcome.Block(infrav1.ClusterStoppedReason,
		"%s is stopped, and takes no change; start it in Azure", c.ID.Label())
}

// UpgradesItself reports whether AKS moves the cluster and its pools to new Kubernetes versions on its own.
func (c Cluster) UpgradesItself() bool {
	channel := strings.ToLower(c.AutoUpgradeProfile.UpgradeChannel)
	return slices.Contains([]string{"patch", "stable", "rapid"}, channel)
}

// TokenOnly reports whether an Entra token is the only way in to the API server.
func (c Cluster) TokenOnly() bool { return c.AADProfile.Managed && c.DisableLocalAccounts }
