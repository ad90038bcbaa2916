package azuresim_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/format"
	"github.com/onsi/gomega/types"
	clocktesting "k8s.io/utils/clock/testing"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

func TestSimulator(t *testing.T) {
	format.MaxLength = 0 // a replay reports all its differences at once
	RegisterFailHandler(Fail)
	RunSpecs(t, "Azure simulator")
}

var (
	group  = GroupID(SubscriptionID, "demo")
	vnet   = VirtualNetworks.ID(group, "net")
	subnet = Subnets.ID(vnet, "nodes")
	nsg    = SecurityGroups.ID(group, "nsg")
	ip     = PublicIPs.ID(group, "ip")
	lb     = LoadBalancers.ID(group, "lb")
	nic    = NetworkInterfaces.ID(group, "nic")
	vm     = VirtualMachines.ID(group, "vm")
	disk   = Disks.ID(group, "vm-os")
)

// fixture is a simulator on a virtual clock, and a bare client of it.
type fixture struct {
	*Simulator
	clock *clocktesting.FakeClock
	token string
}

func newFixture(options Options) *fixture {
	clock := clocktesting.NewFakeClock(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	options.Clock = clock
	f := &fixture{Simulator: New(options), clock: clock}
	f.token = f.tokenFor(ClientID, Public)
	return f
}

// withNetwork is a fixture with a group, a network and a subnet.
func withNetwork(options Options) *fixture {
	GinkgoHelper()
	f := newFixture(options)
	Expect(f.Seed(with(networkBody("10.0.0.0/16"), "id", vnet), with(subnetBody("10.0.0.0/24"), "id", subnet))).
		To(Succeed())
	return f
}

func (f *fixture) tokenFor(client string, cloud Cloud) string {
	token, err := f.Credential(client).GetToken(context.Background(),
		policy.TokenRequestOptions{Scopes: []string{"https://" + cloud.Audience + "//.default"}})
	if err != nil {
		panic(err)
	}
	return token.Token
}

type response struct {
	Status int
	Header http.Header
	Body   Resource
	Raw    string
}

func (r response) code() string { return r.Body.Text("error.code") + r.Body.Text("code") }

func (r response) operation() string { return r.Header.Get("Azure-AsyncOperation") }

func (r response) GomegaString() string { return fmt.Sprint(r.Status, " ", r.Raw) }

// try takes an ID, with or without a query, or a whole URL. The headers are pairs of name and value.
func (f *fixture) try(method, target string, body any, headers ...string) (response, error) {
	if !strings.HasPrefix(target, "https://") {
		target = "https://" + Public.ResourceManager + target
	}
	if !strings.Contains(target, "?") {
		target += "?api-version=2025-03-01"
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return response{}, err
	}
	request, err := http.NewRequest(method, target, bytes.NewReader(encoded))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Authorization", "Bearer "+f.token)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	got, err := f.Client().Do(request)
	if err != nil {
		return response{}, err
	}
	defer got.Body.Close()
	raw, err := io.ReadAll(got.Body)
	r := response{Status: got.StatusCode, Header: got.Header, Raw: string(raw)}
	if err == nil && strings.Contains(got.Header.Get("Content-Type"), "json") {
		err = json.Unmarshal(raw, &r.Body)
	}
	return r, err
}

func (f *fixture) send(method, target string, body any, headers ...string) response {
	GinkgoHelper()
	r, err := f.try(method, target, body, headers...)
	Expect(err).NotTo(HaveOccurred())
	return r
}

func (f *fixture) get(target string) response {
	GinkgoHelper()
	return f.send(http.MethodGet, target, nil)
}

func (f *fixture) delete(target string) response {
	GinkgoHelper()
	return f.send(http.MethodDelete, target, nil)
}

func (f *fixture) put(target string, body Resource, headers ...string) response {
	GinkgoHelper()
	return f.send(http.MethodPut, target, body, headers...)
}

func (f *fixture) mustPut(target string, body Resource) response {
	GinkgoHelper()
	r := f.put(target, body)
	Expect(r).To(beAccepted())
	return r
}

func (f *fixture) statusOf(started response) string {
	GinkgoHelper()
	return f.get(started.operation()).Body.Text("status")
}

// machine creates a NIC and a VM.
func (f *fixture) machine(changes ...any) response {
	GinkgoHelper()
	f.mustPut(nic, nicBody())
	return f.mustPut(vm, with(vmBody(), changes...))
}

func beAccepted() types.GomegaMatcher { return HaveField("Status", BeNumerically("<", 300)) }

func beRefused(status int, code string) types.GomegaMatcher {
	return WithTransform(func(r response) string { return fmt.Sprint(r.Status, " ", r.code(), " ", r.Raw) },
		HavePrefix("%d %s ", status, code))
}

// with sets pairs of path and value.
func with(r Resource, changes ...any) Resource {
	for i := 0; i < len(changes); i += 2 {
		r.Set(changes[i].(string), changes[i+1])
	}
	return r
}

func located(changes ...any) Resource { return with(Resource{"location": "westus2"}, changes...) }

func named(name string, changes ...any) Resource { return with(Resource{"name": name}, changes...) }

func networkBody(prefix string) Resource {
	return located("properties.addressSpace.addressPrefixes", []string{prefix})
}

func subnetBody(prefix string) Resource { return with(Resource{}, "properties.addressPrefix", prefix) }

func ipBody() Resource {
	return located("sku.name", "Standard", "properties.publicIPAllocationMethod", "Static")
}

func ruleBody(name string, priority int) Resource {
	return named(name, "properties", Resource{
		"priority": priority, "protocol": "Tcp", "access": "Allow", "direction": "Inbound",
		"sourcePortRange":          "*",
		"destinationPortRange":     "22",
		"sourceAddressPrefix":      "*",
		"destinationAddressPrefix": "*",
	})
}

func lbBody() Resource {
	return located("sku.name", "Standard",
		"properties.frontendIPConfigurations", []any{named("front", "properties.publicIPAddress.id", ip)},
		"properties.backendAddressPools", []any{named("pool")})
}

func natRuleBody(port int) Resource {
	return with(Resource{}, "properties.frontendPort", port, "properties.backendPort", 22,
		"properties.frontendIPConfiguration.id", lb+"/frontendIPConfigurations/front")
}

// configuration is the path of the properties of a NIC's first IP configuration.
const configuration = "properties.ipConfigurations.0.properties."

func nicBody() Resource {
	return located("properties.ipConfigurations", []any{named("first", "properties.subnet.id", subnet)})
}

func vmBody() Resource {
	return located("properties.hardwareProfile.vmSize", SizeDefault,
		"properties.networkProfile.networkInterfaces", []any{Resource{"id": nic}},
		"properties.storageProfile.imageReference.id", "/CommunityGalleries/g/Images/i/Versions/1.0.0",
		"properties.storageProfile.osDisk", named("vm-os", "createOption", "FromImage", "osType", "Linux"),
		"properties.osProfile", Resource{
			"computerName":  "vm",
			"adminUsername": "capi",
			"adminPassword": "hush",
			"customData":    "c2VjcmV0",
		})
}

func extensionBody() Resource {
	return located("properties", Resource{
		"publisher": "p", "type": "t", "typeHandlerVersion": "1.0", "protectedSettings": Resource{"command": "hush"},
	})
}

func ids(resources []Resource) []string {
	found := []string{}
	for _, r := range resources {
		found = append(found, r.ID())
	}
	return found
}
