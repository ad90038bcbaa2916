package rules_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// models has the SDK's model of each type whose module is in go.mod. The paths of other types are not checked.
var models = map[arm.Type]any{
	arm.Groups:               armresources.ResourceGroup{},
	arm.FederatedCredentials: armmsi.FederatedIdentityCredential{},

	arm.BastionHosts:      armnetwork.BastionHost{},
	arm.InboundNATRules:   armnetwork.InboundNatRule{},
	arm.LoadBalancers:     armnetwork.LoadBalancer{},
	arm.NATGateways:       armnetwork.NatGateway{},
	arm.NetworkInterfaces: armnetwork.Interface{},
	arm.Peerings:          armnetwork.VirtualNetworkPeering{},
	arm.PrivateEndpoints:  armnetwork.PrivateEndpoint{},
	arm.PublicIPs:         armnetwork.PublicIPAddress{},
	arm.RouteTables:       armnetwork.RouteTable{},
	arm.SecurityGroups:    armnetwork.SecurityGroup{},
	arm.Subnets:           armnetwork.Subnet{},

	arm.AvailabilitySets: armcompute.AvailabilitySet{},
	arm.ScaleSets:        armcompute.VirtualMachineScaleSet{},
	arm.VMExtensions:     armcompute.VirtualMachineExtension{},
	arm.VMs:              armcompute.VirtualMachine{},

	arm.AgentPools:                armcontainerservice.AgentPool{},
	arm.MaintenanceConfigurations: armcontainerservice.MaintenanceConfiguration{},
	arm.ManagedClusters:           armcontainerservice.ManagedCluster{},
}

// pathsOf lists every path that a row names.
func pathsOf(row *rules.Type) []string {
	paths := slices.Clone(row.UsedBy)
	for path, field := range row.Fields {
		paths = append(paths, path)
		if field.MergeKey != "" {
			paths = append(paths, path+"[]."+field.MergeKey)
		}
	}
	if row.PortRules != "" {
		paths = append(paths, "properties."+row.PortRules+"[].name")
	}
	return paths
}

// hasPath reports whether a model has a path, spelled exactly so. The SDK's structs have no JSON tags, so it fills in
// the fields along the path by their Go names, and looks for the path in the encoded result.
func hasPath(model any, path string) bool {
	GinkgoHelper()
	path = strings.TrimSuffix(path, ".*")
	value := reflect.New(reflect.TypeOf(model))
	fill(value.Elem(), strings.Split(strings.ReplaceAll(path, "[]", ".[]"), "."))
	doc, err := diff.Encode(value.Interface())
	Expect(err).NotTo(HaveOccurred())
	return slices.ContainsFunc(jsondoc.All(doc, path), func(found any) bool { return found != nil })
}

func fill(value reflect.Value, path []string) {
	rest := path[min(1, len(path)):]
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), path)
	case reflect.Interface:
		value.Set(reflect.ValueOf("anything"))
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), rest)
	case reflect.Map:
		item := reflect.New(value.Type().Elem()).Elem()
		fill(item, rest)
		value.Set(reflect.MakeMap(value.Type()))
		if len(path) > 0 {
			value.SetMapIndex(reflect.ValueOf(path[0]), item)
		}
	case reflect.Struct:
		field := value.FieldByNameFunc(func(name string) bool {
			return len(path) > 0 && strings.EqualFold(name, path[0])
		})
		if field.IsValid() {
			fill(field, rest)
		}
	default:
	}
}

var _ = Describe("The paths in the rules", func() {
	rows := maps.Collect(rules.All())
	for _, t := range slices.Sorted(maps.Keys(models)) {
		It("of "+string(t)+" are in the SDK's model", func() {
			Expect(rows).To(HaveKey(t))
			missing := slices.DeleteFunc(pathsOf(rows[t]), func(path string) bool { return hasPath(models[t], path) })
			Expect(missing).To(BeEmpty())
		})
	}

	DescribeTable("would not pass that check",
		func(path string) { Expect(hasPath(armnetwork.NatGateway{}, path)).To(BeFalse()) },
		Entry("if misspelt", "properties.publicAddresses"),
		Entry("in another case", "properties.publicIPAddresses"),
		Entry("without the brackets of a list", "properties.publicIpAddresses.id"),
	)
})
