package identity_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

func only(namespaces ...string) func(*spec) {
	return func(s *spec) { s.AllowedNamespaces.List = namespaces }
}

var _ = Describe("A credential that the manager has because of where it runs", func() {
	const workload, reserved = infrav1.WorkloadIdentity, "is reserved for other namespaces"
	var system, owner, other string

	// declare gives a namespace its identity, and checks that as the controller does.
	declare := func(
		namespace string, kind infrav1.IdentityType, changes ...func(*spec),
	) (object *infrav1.AzureClusterIdentity) {
		f.in(namespace, func() { object = f.identity(kind, changes...) })
		_, _ = f.resolver.Check(ctx, object, f.secrets) // Its users get the same error.
		return object
	}
	use := func(namespace string) (err error) {
		f.in(namespace, func() { err = f.use() })
		return err
	}
	// storeASOSecret stores a Secret in ASO's format for the workload identity.
	storeASOSecret := func(namespace, name string, more ...string) types.NamespacedName {
		key := types.NamespacedName{Namespace: namespace, Name: name}
		secret := secretAt(key)
		secret.Data = bytesOf(map[string]string{
			"AZURE_SUBSCRIPTION_ID": azuresim.SubscriptionID,
			"AZURE_TENANT_ID":       azuresim.TenantID,
			"AZURE_CLIENT_ID":       f.clientID,
		})
		for i := 0; i < len(more); i += 2 {
			secret.Data[more[i]] = []byte(more[i+1])
		}
		Expect(f.client.Create(ctx, secret)).To(Succeed())
		return key
	}
	useASOSecret := func(namespace, name string) error {
		user := types.NamespacedName{Namespace: namespace, Name: "cluster"}
		_, err := f.resolver.ResolveASO(ctx,
			identity.ASORequest{Secret: name, User: user, Cloud: arm.Public, Secrets: f.secrets})
		return err
	}
	reservation := func() types.NamespacedName {
		return types.NamespacedName{Namespace: system, Name: "capaz-client-" + f.clientID}
	}
	caveat := func(object *infrav1.AzureClusterIdentity) string {
		return must(f.resolver.Caveat(ctx, object, f.secrets))
	}

	BeforeEach(func() {
		system = f.newNamespace("system")
		owner = f.namespace
		other = f.newNamespace("team-b")
		f.configure(func(o *identity.Options) {
			o.ManagerNamespace = system
			o.Reservations = f.client
		})
	})

	It("is refused to another namespace, however that names it, and stays its owner's", func() {
		object := declare(owner, workload, only(owner))
		for name, change := range map[string]func(*spec){
			"open to all":           func(*spec) {},
			"reserving it too":      only(other),
			"in capitals":           func(s *spec) { s.ClientID = " " + strings.ToUpper(f.clientID) + "\n" },
			"by the tenant's name":  func(s *spec) { s.TenantID = "example.onmicrosoft.com" },
			"as a managed identity": func(s *spec) { s.Type = infrav1.UserAssignedMSI },
		} {
			declare(other, workload, change)
			Expect(use(other)).To(And(waitForConsent(reserved), MatchError(Not(ContainSubstring(owner)))), name)
		}
		for _, spelling := range []string{
			"{" + f.clientID + "}", strings.ReplaceAll(f.clientID, "-", ""), "api://" + f.clientID,
		} {
			declare(other, workload, func(s *spec) { s.ClientID = spelling })
			Expect(use(other)).To(block(infrav1.InvalidIdentityReason, "spec.clientID is malformed"))
		}
		storeASOSecret(other, "aso-credential")
		Expect(useASOSecret(other, "")).To(waitForConsent(reserved))
		storeASOSecret(other, "named", "AUTH_MODE", "podidentity")
		Expect(useASOSecret(other, "named")).To(waitForConsent(reserved))
		storeASOSecret(other, "bare", "AZURE_CLIENT_ID", strings.ReplaceAll(f.clientID, "-", ""))
		Expect(useASOSecret(other, "bare")).To(block(infrav1.InvalidCredentialReason, "AZURE_CLIENT_ID"))

		Expect(f.azure.SignIns("")).To(BeEmpty())
		Expect(use(owner)).To(Succeed())
		Expect(caveat(object)).To(BeEmpty())
	})

	It("stays reserved over a restart and while its identity is gone, "+
		"against an older identity that was edited", func() {
		old := declare(other, infrav1.ServicePrincipal, only(other))
		object := declare(owner, workload, only(owner))
		Expect(f.client.Delete(ctx, object)).To(Succeed())
		old.Spec.Type = workload
		Expect(f.client.Update(ctx, old)).To(Succeed())
		f.configure(func(*identity.Options) {})

		Expect(use(other)).To(waitForConsent(reserved))
		declare(owner, workload, only(owner))
		Expect(use(owner)).To(Succeed())
		Expect(use(other)).To(waitForConsent(reserved))
	})

	It("is not opened by its owner's ASO Secret", func() {
		declare(owner, workload, only(owner))
		storeASOSecret(owner, "aso-credential")
		Expect(useASOSecret(owner, "")).To(Succeed())
		declare(other, workload)
		Expect(use(other)).To(waitForConsent(reserved))
	})

	It("does not keep another namespace from signing in as that client with a secret of its own", func() {
		declare(owner, workload, only(owner))
		f.in(other, func() { f.secret("clientSecret", password) })
		declare(other, infrav1.ServicePrincipal)
		Expect(use(other)).To(Succeed())
	})

	DescribeTable("is opened to a namespace, which can neither pass it on nor take it over", func(consent func()) {
		declare(owner, workload, only(owner))
		declare(other, workload)
		consent()
		Expect(use(other)).To(Succeed())
		f.in(other, func() { Expect(f.resolveFrom("third")).Error().To(waitForConsent("/third=third")) })
		declare(other, workload, only(other))
		Expect(use(owner)).To(Succeed())

		declare(owner, workload, only(owner))
		annotate(reservation(), infrav1.ConsentAnnotationPrefix+other, "")
		Expect(use(other)).To(waitForConsent(reserved))
	},
		Entry("by its owner", func() { declare(owner, workload, only(owner, other)) }),
		Entry("by an administrator", func() { give(use(other)) }),
	)

	It("cannot be reserved against those who share it, until an administrator says whose it is", func() {
		declare(other, workload)
		declare(owner, workload)
		object := declare(owner, workload, only(owner))
		late := f.newNamespace("late")
		declare(late, workload)
		Expect([]error{use(owner), use(other), use(late)}).To(HaveEach(Succeed()))
		Expect(caveat(object)).To(ContainSubstring("capaz-owners of Secret " + reservation().String()))

		annotate(reservation(), infrav1.OwnersAnnotation, owner)
		Expect(use(other)).To(waitForConsent(reserved))
		Expect(use(owner)).To(Succeed())
		Expect(caveat(object)).To(BeEmpty())
	})

	It("cannot be reserved against a namespace that has it in an ASO Secret", func() {
		storeASOSecret(owner, "aso-credential")
		Expect(useASOSecret(owner, "")).To(Succeed())
		declare(other, workload, only(other))
		Expect(useASOSecret(owner, "")).To(Succeed())
	})

	It("follows its only owner from open to reserved and back", func() {
		declare(owner, workload)
		declare(owner, workload, only(owner))
		declare(other, workload)
		Expect(use(other)).To(waitForConsent(reserved))
		declare(owner, workload)
		Expect(use(other)).To(Succeed())
	})

	It("waits for an administrator where nothing shows which of two reservations came first", func() {
		f.in(other, func() {
			old := f.identity(infrav1.ServicePrincipal, only(other))
			old.Spec.Type = workload
			Expect(f.client.Update(ctx, old)).To(Succeed())
		})
		declare(owner, workload, only(owner))
		Expect([]error{use(owner), use(other)}).To(HaveEach(waitForConsent("reserved by several namespaces")))
		annotate(reservation(), infrav1.OwnersAnnotation, owner)
		Expect(use(owner)).To(Succeed())
		Expect(use(other)).To(waitForConsent(reserved))
	})

	It("is reserved by the identities that there are, and says so, if the manager has no namespace", func() {
		f.configure(func(o *identity.Options) { o.ManagerNamespace = "missing" })
		object := declare(owner, workload, only(owner))
		declare(other, workload)
		Expect(use(owner)).To(Succeed())
		Expect(use(other)).To(waitForConsent("create secret generic"))
		Expect(caveat(object)).To(ContainSubstring("cannot write Secret missing/"))
	})

	It("is nobody's to a manager of one namespace, which stores nothing", func() {
		f.configure(func(o *identity.Options) { o.SingleNamespace = true })
		declare(owner, workload, only(owner))
		Expect(use(owner)).To(Succeed())
		var stored corev1.SecretList
		Expect(f.client.List(ctx, &stored, client.InNamespace(system))).To(Succeed())
		Expect(stored.Items).To(BeEmpty())
	})

	It("is refused to a namespace that has named a thousand, and to no other", func() {
		for i := range 1000 {
			secret := secretAt(types.NamespacedName{Namespace: system, Name: fmt.Sprint("earlier-", i)})
			secret.Labels = map[string]string{infrav1.ReservationLabel: other}
			Expect(f.client.Create(ctx, secret)).To(Succeed())
		}
		object := declare(other, workload)
		Expect(use(other)).To(block(infrav1.CredentialNotAllowedReason, "the limit",
			infrav1.ReservationLabel+"="+other))
		Expect(f.client.Delete(ctx, object)).To(Succeed())
		declare(owner, workload)
		Expect(use(owner)).To(Succeed())
	})

	It("is limited with ASO's global settings, also for a namespace that names their client itself", func() {
		settings := storeASOSecret(system, "aso-controller-settings", "USE_WORKLOAD_IDENTITY_AUTH", "true")
		Expect(useASOSecret(other, "")).To(Succeed())
		annotate(settings, infrav1.ConsentAnnotationPrefix+"teams", owner)
		Expect(useASOSecret(owner, "")).To(Succeed())
		Expect(useASOSecret(other, "")).To(waitForConsent("annotate secret aso-controller-settings"))
		storeASOSecret(other, "own")
		Expect(useASOSecret(other, "own")).To(waitForConsent(reserved))

		give(useASOSecret(other, ""))
		Expect([]error{useASOSecret(owner, ""), useASOSecret(other, ""), useASOSecret(other, "own")}).
			To(HaveEach(Succeed()))
	})

	It("is taken from an ASO Secret by a limit on the global settings, until an administrator names owners", func() {
		settings := storeASOSecret(system, "aso-controller-settings", "USE_WORKLOAD_IDENTITY_AUTH", "true")
		storeASOSecret(other, "own")
		Expect(useASOSecret(other, "own")).To(Succeed())
		annotate(settings, infrav1.ConsentAnnotationPrefix+"teams", owner)
		Expect(useASOSecret(other, "own")).To(waitForConsent(reserved))

		annotate(reservation(), infrav1.OwnersAnnotation, other)
		declare(other, workload, only(other))
		Expect([]error{useASOSecret(other, "own"), use(other)}).To(HaveEach(Succeed()))
	})

	DescribeTable("is taken from an open identity by an administrator's limit", func(limit func()) {
		object := declare(other, workload)
		Expect(use(other)).To(Succeed())
		limit()
		Expect(f.resolver.Check(ctx, object, f.secrets)).Error().To(waitForConsent(reserved))
		Expect(use(other)).To(waitForConsent(reserved))
		declare(owner, workload)
		Expect(use(owner)).To(Succeed())
	},
		Entry("in an identity", func() { declare(system, workload, only(owner)) }),
		Entry("on the global settings", func() {
			annotate(storeASOSecret(system, "aso-controller-settings"), infrav1.ConsentAnnotationPrefix+"teams", owner)
		}),
	)

	It("says so while the global settings give its client to all", func() {
		settings := storeASOSecret(system, "aso-controller-settings", "USE_WORKLOAD_IDENTITY_AUTH", "true")
		object := declare(owner, workload, only(owner))
		Expect(caveat(object)).To(ContainSubstring("also in Secret " + settings.String()))
		annotate(settings, infrav1.ConsentAnnotationPrefix+"allowed", owner)
		Expect(f.resolver.Check(ctx, object, f.secrets)).Error().NotTo(HaveOccurred())
		Expect(caveat(object)).To(BeEmpty())
	})

	It("needs no right to its reservation where the operator's credential replaces it", func() {
		f.secrets = secrets.NewUnwatched(forbidden{}).Subscribe()
		declare(owner, workload)
		Expect(f.resolve()).Error().To(block(infrav1.CredentialNotAllowedReason, "may not read Secret"))
		f.configure(func(o *identity.Options) {
			o.Reservations = nil
			o.OperatorCredential = func(tenantID string, options policy.ClientOptions) (azcore.TokenCredential, error) {
				return azidentity.NewClientSecretCredential(tenantID, f.clientID, password,
					&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
			}
		})
		Expect(f.resolve()).Error().NotTo(HaveOccurred())
	})

	It("is not kept for a namespace that named its file before that was mounted, and then left", func() {
		path := certPath(f.dir + "/cert.pem")
		guess := declare(other, infrav1.ServicePrincipalCertificate, path, only(other))
		Expect(use(other)).To(block(infrav1.CredentialNotFoundReason))
		Expect(f.client.Delete(ctx, guess)).To(Succeed())
		f.file("cert.pem", own.pem())
		declare(owner, infrav1.ServicePrincipalCertificate, path, only(owner))
		Expect(use(owner)).To(Succeed())
	})

	DescribeTable("is the file, by any path and after a renewal", func(confined bool) {
		mount := func(version string) {
			f.file("certs/"+version+"/cert.pem", own.pem())
			Expect(os.RemoveAll(filepath.Join(f.dir, "certs/..data"))).To(Succeed())
			Expect(os.Symlink(version, filepath.Join(f.dir, "certs/..data"))).To(Succeed())
		}
		mount("..2026_01")
		Expect(os.Symlink("..data/cert.pem", filepath.Join(f.dir, "certs/cert.pem"))).To(Succeed())
		Expect(os.Symlink("certs", filepath.Join(f.dir, "link"))).To(Succeed())
		if confined {
			f.configure(func(o *identity.Options) { o.CredentialDirs = []string{f.dir} })
		}
		declare(owner, infrav1.ServicePrincipalCertificate, certPath(f.dir+"/certs/cert.pem"), only(owner))
		mount("..2026_02")

		for _, path := range []string{
			"certs/cert.pem\n", "/certs/./cert.pem", "missing/../certs/cert.pem", "link/cert.pem",
			"certs/..data/cert.pem", "certs/..2026_02/cert.pem",
		} {
			declare(other, infrav1.ServicePrincipalCertificate, certPath(f.dir+"/"+path), func(s *spec) {
				s.ClientID = azuresim.ClientID
			})
			Expect(use(other)).To(waitForConsent("its file "+reserved), path)
		}
		Expect(use(owner)).To(Succeed())
		declare(other, infrav1.ServicePrincipalCertificate, certPath(f.file("theirs.pem", own.pem())))
		Expect(use(other)).To(Succeed())
	}, Entry("anywhere", false), Entry("within the allowed folders", true))

	It("is a credentials file, which is refused to others before and after it is mounted", func() {
		file := func(s *spec) { s.UserAssignedIdentityCredentialsPath = f.dir + "/msi.json" }
		declare(owner, infrav1.UserAssignedIdentityCredential, file, only(owner))
		declare(other, infrav1.UserAssignedIdentityCredential, file)
		Expect(use(other)).To(waitForConsent("its file " + reserved))
		dataplane(arm.Public.Authority, "", own)(&spec{})
		Expect(use(other)).To(waitForConsent("its file " + reserved))
		Expect(use(owner)).To(Succeed())
	})
})
