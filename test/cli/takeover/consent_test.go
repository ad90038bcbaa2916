package takeover_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// describeConsent has two clusters sign in with what is another namespace's. The rest of the story
// shows that capaz takes them up and deletes them.
func describeConsent(clusters func() (withSecret, withWorkload *capzCluster)) {
	It("would give the consent for the credentials that CAPZ uses, and for no others", func() {
		const others = `{apiVersion: v1, kind: Secret,
			metadata: {name: far, annotations: {consent.infrastructure.cluster.x-k8s.io/teams: a}},
  stringData: {clientSecret: %q}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterIdentity, metadata: {name: theirs},
  spec: {type: WorkloadIdentity, tenantID: %s, clientID: %s, allowedNamespaces: {list: []}}}`
		withSecret, withWorkload := clusters()
		vault := fixture.Must(suite.NewNamespace(ctx, "vault"))
		Expect(suite.Apply(ctx, parse(others, stack.ClientSecret, azuresim.TenantID, azuresim.ClientID).In(vault)...)).
			To(Succeed())
		identityOf := func(s *capzCluster) *object {
			return list(infrav1.GroupVersion.WithKind(infrav1.AzureClusterIdentityKind),
				client.InNamespace(s.Namespace))[0]
		}
		withSecret.Patch(identityOf(withSecret), "spec: {clientSecret: {namespace: %s, name: far}}", vault)
		withWorkload.Patch(identityOf(withWorkload), "spec: {type: WorkloadIdentity, clientSecret: null}")
		suite.Options.FederatedTokenFile = filepath.Join(suite.Dir, "token")
		Expect(os.WriteFile(suite.Options.FederatedTokenFile, []byte(stack.FederatedToken), 0o600)).To(Succeed())

		unused := fixture.Must(suite.NewNamespace(ctx, "unused"))
		Expect(suite.Apply(ctx, parse(farIdentity, vault).In(unused)...)).To(Succeed())
		Expect(takeoverWithoutWrites().Stdout).To(And(
			ContainSubstring("give consent to %s on Secret %s/far", withSecret.Namespace, vault),
			ContainSubstring("give consent to %s on Secret capz-system/capaz-client-%s",
				withWorkload.Namespace, azuresim.ClientID),
			Not(ContainSubstring(unused))))
	})
}

const farIdentity = `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterIdentity,
  metadata: {name: far},
  spec: {type: ServicePrincipal, tenantID: a, clientID: b, clientSecret: {namespace: %s, name: far},
    allowedNamespaces: {}}}`

func describeLateConsent() {
	It("gives no consent to what comes once capaz is installed", func() {
		vault := fixture.Must(suite.NewNamespace(ctx, "vault"))
		late := fixture.Must(suite.NewNamespace(ctx, "late"))
		Expect(suite.Apply(ctx, parse("{apiVersion: v1, kind: Secret, metadata: {name: far}}").In(vault)...)).
			To(Succeed())
		objects := parse(farIdentity+`
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, metadata: {name: late},
  spec: {location: westus2, identityRef: {name: far}}}`,
			vault).In(late)
		Expect(suite.Apply(ctx, objects...)).To(Succeed())
		Expect(takeoverWithoutWrites("--apply").Stdout).
			To(And(ContainSubstring("No consent is given"), ContainSubstring("AzureCluster "+late+"/late")))
		Expect(suite.Delete(ctx, objects...)).To(Succeed())
	})
}
