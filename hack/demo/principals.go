package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// principals plays the tenants' administrators: it registers in Entra each credential that the management cluster
// holds, so that a manifest works with the IDs and the secret that it has.
type principals struct {
	screen       *screen
	stack        *stack.Stack
	clusterToken string

	// known holds the principals by client ID, in lower case.
	known map[string]azuresim.Principal
	// refused holds the clients that the user has been told about.
	refused map[string]bool
}

func newPrincipals(screen *screen, s *stack.Stack, clusterToken string) *principals {
	p := &principals{
		screen: screen, stack: s, clusterToken: clusterToken,
		known: map[string]azuresim.Principal{}, refused: map[string]bool{},
	}
	p.add(azuresim.TenantID, azuresim.ClientID, []byte(clientSecret))
	return p
}

// register adds each AzureClusterIdentity, and each Secret in the format of Azure Service Operator.
func (p *principals) register(ctx context.Context) error {
	var secrets corev1.SecretList
	notClusterAPIs := client.MatchingFieldsSelector{
		Selector: fields.OneTermNotEqualSelector("type", "cluster.x-k8s.io/secret"),
	}
	if err := p.stack.Client.List(ctx, &secrets, notClusterAPIs); err != nil {
		return err
	}
	byName := map[client.ObjectKey]map[string][]byte{}
	for _, secret := range secrets.Items {
		data := secret.Data
		byName[client.ObjectKeyFromObject(&secret)] = data
		p.add(string(data["AZURE_TENANT_ID"]), string(data["AZURE_CLIENT_ID"]),
			data["AZURE_CLIENT_SECRET"], data["AZURE_CLIENT_CERTIFICATE"])
	}

	var identities infrav1.AzureClusterIdentityList
	if err := p.listIdentities(ctx, &identities); err != nil {
		return err
	}
	for _, identity := range identities.Items {
		spec := identity.Spec
		namespace := cmp.Or(spec.ClientSecret.Namespace, identity.Namespace)
		data := byName[client.ObjectKey{Namespace: namespace, Name: spec.ClientSecret.Name}]
		p.add(spec.TenantID, spec.ClientID, data["clientSecret"], data["certificate"])
	}
	return nil
}

// listIdentities converts them, because the scheme of a client that is in use cannot take more kinds.
func (p *principals) listIdentities(ctx context.Context, into *infrav1.AzureClusterIdentityList) error {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(infrav1.GroupVersion.WithKind("AzureClusterIdentityList"))
	if err := p.stack.Client.List(ctx, &list); err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), into)
}

// add lets a client sign in as a workload or managed identity, and with each proof, which is a client secret or a
// certificate in PEM. The proofs that it had stay good.
func (p *principals) add(tenantID, clientID string, proofs ...[]byte) {
	tenantID = strings.ToLower(cmp.Or(strings.TrimSpace(tenantID), azuresim.TenantID))
	clientID = strings.ToLower(strings.TrimSpace(clientID))
	if clientID == "" {
		return
	}
	principal, known := p.known[clientID]
	if !known {
		principal = azuresim.Principal{
			TenantID: tenantID, ClientID: clientID,
			FederatedTokens: []string{stack.FederatedToken}, ManagedIdentity: true, ClusterToken: p.clusterToken,
		}
	}
	if principal.TenantID != tenantID {
		if !p.refused[clientID] {
			p.screen.say("Client " + clientID + " belongs to tenant " + principal.TenantID +
				". Give another tenant's identity another client ID.")
		}
		p.refused[clientID] = true
		return
	}
	for _, proof := range proofs {
		secret := strings.TrimSpace(string(proof))
		if secret == "" || slices.Contains(principal.Secrets, secret) {
			continue
		}
		certificates, _ := cert.ParseCertsPEM(proof) // A client secret has none.
		principal.Secrets = append(principal.Secrets, secret)
		principal.Certificates = append(principal.Certificates, certificates...)
	}
	p.known[clientID] = principal
	p.stack.Azure.SetPrincipal(principal)
}
