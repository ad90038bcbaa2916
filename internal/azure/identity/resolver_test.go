package identity_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// dataplane sets up an identity as HyperShift does, with no client ID of its own.
func dataplane(authority, cloudType string, pair keyPair) func(*spec) {
	return func(s *spec) {
		s.ClientID = ""
		s.UserAssignedIdentityCredentialsCloudType = cloudType
		s.UserAssignedIdentityCredentialsPath = f.file("msi.json", string(must(json.Marshal(map[string]string{
			"client_id": f.clientID, "tenant_id": azuresim.TenantID, "authentication_endpoint": authority,
			"client_secret": base64.StdEncoding.EncodeToString([]byte(pair.pem())),
			"not_before":    "2025-01-01T00:00:00Z",
		}))))
	}
}

func certPath(path string) func(*spec) { return func(s *spec) { s.CertPath = path } }

var _ = Describe("Resolving an identity", func() {
	clouds := map[arm.Cloud]azuresim.Cloud{
		arm.Public:       azuresim.Public,
		arm.China:        azuresim.China,
		arm.USGovernment: azuresim.USGovernment,
	}
	for cloud, hosts := range clouds {
		DescribeTable("signs in to "+cloud.Name, func(method azuresim.SignInMethod, secret string, setUp func()) {
			f.cloud = cloud
			setUp()
			Expect(f.resolve()).To(HaveField("ClientSecret()", secret))
			Expect(f.azure.SignIns("")).To(BeEmpty())

			Expect(f.use()).To(Succeed())
			Expect(f.use()).To(Succeed())
			signIns := f.azure.SignIns(f.clientID)
			Expect(signIns).
				To(ConsistOf(And(HaveField("Method", method), HaveField("Resource", ContainSubstring(hosts.Audience)))))
			if method != azuresim.WithManagedIdentity {
				Expect(signIns[0].Host).To(Equal(hosts.Authority))
			}
			Expect(f.azure.Requests("")).
				To(HaveEach(And(HaveField("Host", hosts.ResourceManager), HaveField("ClientID", f.clientID))))
		},
			Entry("with a client secret", azuresim.WithSecret, password, func() {
				f.secret("clientSecret", password)
				f.identity(infrav1.ServicePrincipal)
			}),
			Entry("with a client secret, by the old name", azuresim.WithSecret, password, func() {
				f.secret("clientSecret", password)
				f.identity(infrav1.ManualServicePrincipal)
			}),
			Entry("with a certificate in a Secret", azuresim.WithCertificate, "", func() {
				f.secret("clientSecret", own.pem())
				f.identity(infrav1.ServicePrincipalCertificate)
			}),
			Entry("with a certificate in a file, which wins over the Secret", azuresim.WithCertificate, "", func() {
				f.secret("certificate", unregistered.pem())
				f.identity(infrav1.ServicePrincipalCertificate, certPath(f.file("cert.pem", own.pem())))
			}),
			Entry("with workload identity", azuresim.WithFederatedToken, "", func() {
				f.identity(infrav1.WorkloadIdentity)
			}),
			Entry("with a managed identity, which needs no tenant", azuresim.WithManagedIdentity, "", func() {
				f.identity(infrav1.UserAssignedMSI, func(s *spec) { s.TenantID = "" })
			}),
			Entry("with a credentials file", azuresim.WithCertificate, "", func() {
				f.identity(infrav1.UserAssignedIdentityCredential, dataplane(cloud.Authority, "public", own))
			}),
			Entry("with a credentials file that names no authority", azuresim.WithCertificate, "", func() {
				f.identity(infrav1.UserAssignedIdentityCredential, dataplane("", "", own))
			}),
		)
	}

	It("takes the authority from the cloud type when the credentials file has none", func() {
		f.identity(infrav1.UserAssignedIdentityCredential, dataplane("", "USGovernment", own))
		Expect(f.use()).To(HaveOccurred())
		Expect(f.azure.SignIns("")).To(ConsistOf(HaveField("Host", azuresim.USGovernment.Authority)))
	})

	It("keeps the client until the credential changes", func() {
		azure := func() *arm.Client { return must(f.resolve()).Azure }
		f.secret("clientSecret", password)
		f.identity(infrav1.ServicePrincipal)
		first := azure()

		f.identity(infrav1.ServicePrincipal, func(s *spec) { s.AllowedNamespaces.List = []string{f.namespace} })
		f.cloud = arm.China
		Expect(azure()).NotTo(BeIdenticalTo(first))
		f.cloud = arm.Public
		Expect(azure()).To(BeIdenticalTo(first))

		f.secret("clientSecret", password+"2")
		Expect(f.resolve()).To(HaveField("ClientSecret()", password+"2"))
		Expect(azure()).NotTo(BeIdenticalTo(first))
		Expect(f.use()).To(Succeed())
	})

	It("drops a client that nobody uses", func() {
		f.identity(infrav1.WorkloadIdentity)
		first := must(f.resolve())
		for range 3 {
			f.clock.Step(time.Hour)
			Expect(f.resolve()).To(BeIdenticalTo(first))
		}
		f.clock.Step(3 * time.Hour)
		Expect(f.resolve()).NotTo(BeIdenticalTo(first))
	})

	It("signs in the new way when the type changes and the IDs do not", func() {
		for _, kind := range []infrav1.IdentityType{infrav1.WorkloadIdentity, infrav1.UserAssignedMSI} {
			f.identity(kind)
			Expect(f.use()).To(Succeed())
		}
		Expect(f.azure.SignIns(f.clientID)).To(HaveExactElements(
			HaveField("Method", azuresim.WithFederatedToken), HaveField("Method", azuresim.WithManagedIdentity)))
	})

	It("follows a renewed certificate file and credentials file at once", func() {
		f.identity(infrav1.ServicePrincipalCertificate, certPath(f.file("cert.pem", unregistered.pem())))
		Expect(f.use()).To(block(infrav1.SignInFailedReason, "AADSTS700027"))
		f.file("cert.pem", own.pem())
		Expect(f.use()).To(Succeed())

		f.identity(infrav1.UserAssignedIdentityCredential, dataplane(arm.Public.Authority, "", unregistered))
		Expect(f.use()).To(block(infrav1.SignInFailedReason, "AADSTS700027"))
		dataplane(arm.Public.Authority, "", own)(&spec{})
		Expect(f.use()).To(Succeed())
	})

	It("presents a renewed service account token with the same client", func() {
		f.file("token", "stale")
		f.identity(infrav1.WorkloadIdentity)
		first := must(f.resolve())
		Expect(f.use()).To(block(infrav1.SignInFailedReason, "AADSTS70021"))
		f.file("token", password+"-token")
		f.clock.Step(5 * time.Second)
		Expect(f.use()).To(Succeed())
		Expect(f.resolve()).To(BeIdenticalTo(first))
	})

	It("names a Secret that a move left behind, and resumes once it exists", func() {
		f.identity(infrav1.ServicePrincipal)
		Expect(f.use()).To(block(infrav1.CredentialNotFoundReason,
			"Secret "+f.key("credential").String(), "clusterctl move"))
		Expect(f.azure.Requests("")).To(BeEmpty())
		f.secret("clientSecret", password)
		Expect(f.use()).To(Succeed())
	})

	It("never prints the secret", func() {
		f.secret("clientSecret", password)
		f.identity(infrav1.ServicePrincipal)
		login := must(f.resolve())
		printed := fmt.Sprintf("%v %+v %#v %s", *login, *login, login, must(json.Marshal(login)))
		Expect(printed).To(And(ContainSubstring(f.clientID), Not(ContainSubstring(password))))
	})

	It("says that the identity is missing", func() {
		Expect(f.use()).To(block(infrav1.IdentityNotFoundReason, f.key("azure").String(), "create it"))
	})

	DescribeTable("names the field at fault", func(kind infrav1.IdentityType, change func(*spec), field string) {
		f.identity(kind, change)
		Expect(f.use()).To(block(infrav1.InvalidIdentityReason, f.key("azure").String(), field))
	},
		Entry(nil, infrav1.WorkloadIdentity, func(s *spec) { s.ClientID = " " }, "spec.clientID"),
		Entry(nil, infrav1.UserAssignedMSI, func(s *spec) { s.ClientID = "" }, "spec.clientID"),
		Entry(nil, infrav1.WorkloadIdentity, func(s *spec) { s.TenantID = "" }, "spec.tenantID"),
		Entry(nil, infrav1.WorkloadIdentity, func(s *spec) { s.TenantID = ".." }, "spec.tenantID"),
		Entry(nil, infrav1.ServicePrincipal, func(s *spec) { s.TenantID = password }, "spec.tenantID"),
		Entry(nil, infrav1.ServicePrincipal, func(s *spec) { s.ClientSecret.Name = "" }, "spec.clientSecret.name"),
		Entry(nil, infrav1.ServicePrincipalCertificate, func(s *spec) { s.ClientSecret.Name = "a/b" },
			"spec.clientSecret.name"),
		Entry(nil, infrav1.ServicePrincipal, func(s *spec) { s.ClientSecret.Namespace = "Team A" },
			"spec.clientSecret.namespace"),
		Entry(nil, infrav1.UserAssignedIdentityCredential, func(*spec) {}, "spec.userAssignedIdentityCredentialsPath"),
		Entry(nil, infrav1.UserAssignedIdentityCredential, func(s *spec) {
			dataplane("", "mars", own)(s)
		}, "CloudType"),
	)

	It("says how to get a service account token", func() {
		f.identity(infrav1.WorkloadIdentity)
		path := f.file("token", "\n")
		Expect(f.use()).To(block(infrav1.InvalidCredentialReason, "is empty", "AZURE_FEDERATED_TOKEN_FILE"))
		Expect(os.Remove(path)).To(Succeed())
		Expect(f.use()).To(block(infrav1.CredentialNotFoundReason, "/token does not exist",
			"api://AzureADTokenExchange"))
	})

	It("keeps the remedy in a message about the longest names", func() {
		long := strings.Repeat("n", 253)
		object := f.identity(infrav1.ServicePrincipalCertificate, func(s *spec) { s.ClientSecret.Name = long })
		object.ObjectMeta = metav1.ObjectMeta{Namespace: f.namespace, Name: long}
		Expect(f.client.Create(ctx, object)).To(Succeed())
		secret := secretAt(f.key(long))
		secret.Data = bytesOf(map[string]string{long: "a"})
		Expect(f.client.Create(ctx, secret)).To(Succeed())
		Expect(f.resolver.Resolve(ctx,
			identity.Request{Identity: f.key(long), User: f.key("cluster"), Secrets: f.secrets})).
			Error().To(block(infrav1.CredentialNotFoundReason, "store the credential under certificate"))
	})
})

var _ = Describe("Checking an identity", func() {
	It("says how long a certificate lasts, and then that it has expired", func() {
		f.secret("certificate", own.pem())
		object := f.identity(infrav1.ServicePrincipalCertificate)
		Expect(f.resolver.Check(ctx, object, f.secrets)).To(Equal(own.certificate.NotAfter.Sub(f.clock.Now())))
		f.clock.Step(certificateLife)
		Expect(f.resolver.Check(ctx, object, f.secrets)).Error().
			To(block(infrav1.InvalidCredentialReason, "expired on"))
		Expect(f.azure.SignIns("")).To(BeEmpty())
	})
})

var _ = DescribeTable("A cluster's reference", func(ref *infrav1.ObjectReference, want any) {
	cluster := &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}}
	cluster.Spec.IdentityRef = ref
	if field, refused := want.(string); refused {
		Expect(identity.RefOf(cluster)).Error().To(block(infrav1.InvalidSpecReason, field))
	} else {
		Expect(identity.RefOf(cluster)).To(Equal(want))
	}
},
	Entry("defaults to its namespace", &infrav1.ObjectReference{Name: "a"},
		types.NamespacedName{Namespace: "team", Name: "a"}),
	Entry("can lead elsewhere", &infrav1.ObjectReference{Kind: "AzureClusterIdentity", Namespace: "b", Name: "a"},
		types.NamespacedName{Namespace: "b", Name: "a"}),
	Entry("is required", nil, "spec.identityRef.name"),
	Entry("is to no other kind", &infrav1.ObjectReference{Kind: "Secret", Name: "a"}, "spec.identityRef.kind"),
)
