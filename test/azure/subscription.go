// Package azure has the scenarios that can run against a real subscription, and the clean-up after them. They
// look at Azure through Resource Manager's HTTP API alone, so the same code runs against the simulator.
package azure

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

const resourceManager = "https://management.azure.com"

// apiVersions has one for each provider that is looked at.
var apiVersions = map[string]string{
	"":                           "2021-04-01",
	"microsoft.network":          "2025-03-01",
	"microsoft.compute":          "2025-04-01",
	"microsoft.containerservice": "2025-08-01",
}

// Account is a service principal and its subscription.
type Account struct {
	SubscriptionID, TenantID, ClientID, ClientSecret string
}

// AccountInEnvironment reads the variables that hack/azure-credentials.sh asks for.
func AccountInEnvironment() Account {
	get := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	return Account{
		get("AZURE_SUBSCRIPTION_ID"), get("AZURE_TENANT_ID"), get("AZURE_CLIENT_ID"), get("AZURE_CLIENT_SECRET"),
	}
}

// Subscription is a client that shares no code with the manager's.
type Subscription struct {
	id       string
	pipeline runtime.Pipeline
}

// Open signs in with the first request. The transport decides whose Azure that reaches.
func Open(account Account, transport http.RoundTripper) (*Subscription, error) {
	options := policy.ClientOptions{Transport: &http.Client{Transport: transport}}
	credential, err := azidentity.NewClientSecretCredential(account.TenantID, account.ClientID, account.ClientSecret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	if err != nil {
		return nil, err
	}
	bearer := runtime.NewBearerTokenPolicy(credential, []string{resourceManager + "/.default"}, nil)
	pipeline := runtime.NewPipeline("scenarios", "v0",
		runtime.PipelineOptions{PerRetry: []policy.Policy{bearer}}, &options)
	return &Subscription{account.SubscriptionID, pipeline}, nil
}

// Get reads a resource, and gives nil for one that does not exist.
func (s *Subscription) Get(ctx context.Context, id string) (azuresim.Resource, error) {
	return s.send(ctx, http.MethodGet, address(id))
}

// List reads every page of a collection.
func (s *Subscription) List(ctx context.Context, collection string) (all []azuresim.Resource, err error) {
	for link := address(collection); link != ""; {
		page, err := s.send(ctx, http.MethodGet, link)
		if err != nil {
			return nil, err
		}
		if page == nil {
			return nil, fmt.Errorf("%s was not found", collection)
		}
		all = append(all, page.Items("value")...)
		link = page.Text("nextLink")
	}
	return all, nil
}

// Groups lists the resource groups.
func (s *Subscription) Groups(ctx context.Context) ([]azuresim.Resource, error) {
	return s.List(ctx, "/subscriptions/"+s.id+"/resourceGroups")
}

func address(path string) string {
	_, local, _ := strings.Cut(strings.ToLower(path), "/providers/")
	provider, _, _ := strings.Cut(local, "/")
	return resourceManager + path + "?api-version=" + apiVersions[provider]
}

func (s *Subscription) send(ctx context.Context, method, url string) (body azuresim.Resource, err error) {
	request, err := runtime.NewRequest(ctx, method, url)
	if err != nil {
		return nil, err
	}
	response, err := s.pipeline.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return nil, nil
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, runtime.NewResponseError(response)
	}
	err = runtime.UnmarshalAsJSON(response, &body)
	return body, err
}
