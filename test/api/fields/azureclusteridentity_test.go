package fields_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = kind("AzureClusterIdentity")

const (
	secondTenant = "77777777-0000-0000-0000-000000000000"
	secretClient = "77777777-0000-0000-0000-000000000001"
	fileClient   = "77777777-0000-0000-0000-000000000002"
	issuedClient = "77777777-0000-0000-0000-000000000003"

	// smallCluster is the least that signs in and becomes ready.
	smallCluster = "controlPlaneEnabled: false, controlPlaneEndpoint: {host: example.com, port: 443}"
)

func identityNamed(name string) subject { return of("AzureClusterIdentity", name) }

// newIdentity creates an identity like the fixture's own, with the given YAML in its spec.
func newIdentity(s *fixture.Fixture, name, spec string) client.Object {
	base := fmt.Sprintf("{type: ServicePrincipal, tenantID: %s, clientID: %s, clientSecret: {name: credential}, "+
		"allowedNamespaces: {}}", azuresim.TenantID, azuresim.ClientID)
	return fixture.Create(s, s.Object(infrav1.GroupVersion.String(), "AzureClusterIdentity", name, nil,
		fixture.Spec(base), fixture.Spec(spec)))
}

// userOf creates a cluster with the name of the identity that it uses.
func userOf(s *fixture.Fixture, name string) *infrav1.AzureCluster {
	return beside(s, name).Cluster(fmt.Sprintf("{identityRef: {name: %s}, %s}", name, smallCluster))
}

var _ = example("an identity with a Secret in another namespace",
	func(s *fixture.Fixture) ready {
		s.Azure.SetTenant(s.Subscription, secondTenant)
		s.Azure.SetPrincipal(azuresim.Principal{
			TenantID: secondTenant,
			ClientID: secretClient,
			Secrets:  []string{stack.ClientSecret + "-far"},
		})
		vault := fixture.Must(s.NewNamespace(ctx, "vault"))
		far := metav1.ObjectMeta{
			Namespace:   vault,
			Name:        "far",
			Annotations: map[string]string{infrav1.ConsentAnnotationPrefix + "teams": s.Namespace},
		}
		fixture.Create(s,
			&corev1.Secret{ObjectMeta: far, StringData: map[string]string{"clientSecret": stack.ClientSecret + "-far"}})
		newIdentity(s, "far", fmt.Sprintf("{tenantID: %s, clientID: %s, clientSecret: {name: far, namespace: %s}}",
			secondTenant, secretClient, vault))
		beside(s, "astray").Cluster("identityRef: {name: far, namespace: nowhere}")
		return ready{userOf(s, "far")}
	},
	identityNamed("far").show(signIns(secretClient), rows{
		{"tenantID", "TenantID", secondTenant},
		{"clientID", "ClientID", secretClient},
		{"clientSecret.name clientSecret.namespace", "Method", "secret"},
	}),
	of("AzureCluster", "far").show(signIns(secretClient),
		rows{{"identityRef.kind identityRef.name", "ClientID", secretClient}}),
	of("AzureCluster", "astray").show(condition("AzureCluster", "astray", "Ready"),
		rows{{"identityRef.namespace", "message", containing("nowhere/far")}}),
)

var _ = example("identities with files",
	func(s *fixture.Fixture) ready {
		key := fixture.Must(rsa.GenerateKey(rand.Reader, 2048))
		draft := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour)}
		certificate := fixture.Must(
			x509.ParseCertificate(fixture.Must(x509.CreateCertificate(rand.Reader, draft, draft, key.Public(), key))))
		pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}),
			pem.EncodeToMemory(&pem.Block{
				Type: "PRIVATE KEY", Bytes: fixture.Must(x509.MarshalPKCS8PrivateKey(key)),
			})...)
		file := func(name string, content []byte) string {
			path := filepath.Join(s.Dir, name) // it must outlast the fixture, whose deletion signs in
			Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
			return path
		}
		for _, id := range []string{fileClient, issuedClient} {
			s.Azure.SetPrincipal(azuresim.Principal{ClientID: id, Certificates: []*x509.Certificate{certificate}})
		}
		newIdentity(s, "file", fmt.Sprintf("{type: ServicePrincipalCertificate, clientID: %s, certPath: %s}",
			fileClient, file("pair.pem", pair)))
		newIdentity(s, "managed",
			"{type: UserAssignedMSI, resourceID: "+elsewhere+
				"Microsoft.ManagedIdentity/userAssignedIdentities/manager}")

		// The cluster is in the public cloud, so only the identity's field can have sent the sign-in elsewhere.
		credentials := fmt.Appendf(nil, `{"client_id": %q, "tenant_id": %q, "client_secret": %q}`,
			issuedClient, azuresim.TenantID, base64.StdEncoding.EncodeToString(pair))
		issued := newIdentity(s, "issued",
			"{type: UserAssignedIdentityCredential, userAssignedIdentityCredentialsCloudType: china, "+
				"userAssignedIdentityCredentialsPath: "+file("issued.json", credentials)+"}")
		DeferCleanup(func() { s.Patch(issued, "spec: {userAssignedIdentityCredentialsCloudType: public}") })
		userOf(s, "issued")
		return ready{userOf(s, "file")}
	},
	identityNamed("file").show(signIns(fileClient), rows{{"type certPath", "Method", "certificate"}}),
	identityNamed("issued").show(signIns(issuedClient), rows{
		{"userAssignedIdentityCredentialsPath", "ClientID", issuedClient},
		{"userAssignedIdentityCredentialsCloudType", "Host", "login.chinacloudapi.cn"},
	}),
	identityNamed("managed").silentNoEffect("resourceID",
		"it is deprecated, and clientID picks the managed identity"),
)

var _ = example("identities that allow some namespaces",
	func(s *fixture.Fixture) ready {
		s.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, "metadata: {labels: {team: blue}}")
		var allowed ready
		for name, rule := range map[string]string{"list": "{list: [%s]}",
			"labels":      "{selector: {matchLabels: {team: %s}}}",
			"expressions": "{selector: {matchExpressions: [{key: team, operator: In, values: [%s]}]}}"} {
			match := "blue"
			if name == "list" {
				match = s.Namespace
			}
			newIdentity(s, name, "allowedNamespaces: "+fmt.Sprintf(rule, match))
			newIdentity(s, "other-"+name, "allowedNamespaces: "+fmt.Sprintf(rule, "red"))
			userOf(s, "other-"+name)
			allowed = append(allowed, userOf(s, name))
		}
		return allowed
	},
	refusedBy("other-list", "list"),
	refusedBy("other-labels", "selector.matchLabels"),
	refusedBy("other-expressions",
		"selector.matchExpressions.key selector.matchExpressions.operator selector.matchExpressions.values"),
)

func refusedBy(name, fields string) []fieldCase {
	return identityNamed(name).under("allowedNamespaces").show(condition("AzureCluster", name, "Ready"),
		rows{{fields, "reason", "NamespaceNotAllowedByIdentity"}})
}
