package aso

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func TestASO(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "ASO manifests")
}

const (
	groupID    = "/subscriptions/sub/resourceGroups/Group"
	clusterID  = groupID + "/providers/Microsoft.ContainerService/managedClusters/aks"
	networkID  = groupID + "/providers/Microsoft.Network/virtualNetworks/net"
	subnetID   = networkID + "/subnets/nodes"
	identityID = groupID + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/id"

	subnetLink   = `{group: network.azure.com, kind: VirtualNetworksSubnet, name: nodes}`
	identityLink = `{group: managedidentity.azure.com, kind: UserAssignedIdentity, name: id}`
)

// raw is a manifest in YAML.
func raw(text string) runtime.RawExtension {
	GinkgoHelper()
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	return runtime.RawExtension{Raw: asJSON}
}

// manifest takes the inside of the spec's flow mapping.
func manifest(kind, name, spec string) runtime.RawExtension {
	GinkgoHelper()
	return raw(fmt.Sprintf(`{apiVersion: %s/v1api20240901, kind: %s, metadata: {name: %s}, spec: {%s}}`,
		kinds[kind].group, kind, name, spec))
}

// translate puts a manifest in a namespace that has a group, a cluster, a network, an identity and some inputs.
func translate(subject runtime.RawExtension) (*Resource, error) {
	GinkgoHelper()
	all, err := ParseAll([]runtime.RawExtension{
		subject,
		manifest(groupKind, "group", `azureName: Group`),
		manifest(ClusterKind, "aks", `owner: {name: group}`),
		manifest("VirtualNetwork", "net", `owner: {name: group}`),
		manifest("VirtualNetworksSubnet", "nodes", `owner: {name: net}`),
		manifest("UserAssignedIdentity", "id", `owner: {name: group}`),
	})
	if err != nil {
		return nil, err
	}
	return Namespace{
		Name: "team",
		Find: func(name Name) (*Manifest, error) {
			for _, m := range all {
				if m.Name == name {
					return m, nil
				}
			}
			return nil, nil
		},
		Subscription: func(*Manifest) (string, error) { return "sub", nil },
		Inputs:       inputs,
	}.Translate(all[0])
}

func inputs(store Store) (map[string]string, error) {
	return map[Store]map[string]string{
		{SecretKind, "vault"}:     {"password": "hunter2"},
		{ConfigMapKind, "values"}: {"client": "c-1", "issuer": "https://issuer/"},
	}[store], nil
}

func matchBody(fields string) OmegaMatcher {
	return WithTransform(json.Marshal, MatchJSON(raw("{"+fields+"}").Raw))
}
