package identity_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A Secret in ASO's format", func() {
	const global = "aso-controller-settings"
	type keys = map[string]string

	BeforeEach(func() { f.configure(func(o *identity.Options) { o.ManagerNamespace = f.namespace }) })

	// store makes a Secret with the three IDs, unless more says otherwise. Its subscription is its name.
	store := func(name string, more keys) {
		GinkgoHelper()
		data := keys{
			"AZURE_SUBSCRIPTION_ID": name + "\n",
			"AZURE_TENANT_ID":       azuresim.TenantID,
			"AZURE_CLIENT_ID":       f.clientID,
		}
		for key, value := range more {
			data[key] = value
			if value == "<certificate>" {
				data[key] = own.pem()
			}
		}
		secret := secretAt(f.key(name))
		secret.Data = bytesOf(data)
		Expect(f.client.Create(ctx, secret)).To(Succeed())
	}
	resolve := func(name string) (identity.ASOLogin, error) {
		return f.resolver.ResolveASO(ctx,
			identity.ASORequest{Secret: name, User: f.key("cluster"), Cloud: arm.Public, Secrets: f.secrets})
	}

	DescribeTable("signs in",
		func(name string, more keys, want infrav1.IdentityType) {
			store(name, more)
			login := must(resolve(""))
			Expect(login.Type).To(Equal(want))
			Expect(login.Azure.Get(ctx, arm.GroupID(azuresim.SubscriptionID, "demo"))).Error().NotTo(HaveOccurred())
			Expect(must(resolve("")).Login).To(BeIdenticalTo(login.Login), "the token is kept")
		},
		Entry("with a client secret before all else", "aso-credential",
			keys{"AZURE_CLIENT_SECRET": password + "\n", "AUTH_MODE": "podidentity"}, infrav1.ServicePrincipal),
		Entry("with a certificate", "aso-credential",
			keys{"AZURE_CLIENT_SECRET": "", "AZURE_CLIENT_CERTIFICATE": "<certificate>"},
			infrav1.ServicePrincipalCertificate),
		Entry("as a managed identity", "aso-credential", keys{"AUTH_MODE": "podidentity"}, infrav1.UserAssignedMSI),
		Entry("as a workload identity when asked", "aso-credential",
			keys{"AUTH_MODE": "workloadidentity", "AZURE_CLIENT_SECRET": ""}, infrav1.WorkloadIdentity),
		Entry("as a workload identity by default", "aso-credential", nil, infrav1.WorkloadIdentity),
		Entry("globally, as a workload identity before all else", global,
			keys{"USE_WORKLOAD_IDENTITY_AUTH": "true", "AZURE_CLIENT_SECRET": "x"}, infrav1.WorkloadIdentity),
		Entry("globally, with a client secret", global,
			keys{"USE_WORKLOAD_IDENTITY_AUTH": "false", "AZURE_CLIENT_SECRET": password}, infrav1.ServicePrincipal),
		Entry("globally, as a managed identity by default", global, keys{"AZURE_CLIENT_SECRET": ""},
			infrav1.UserAssignedMSI),
	)

	It("is the one named, else the namespace's, else the global one", func() {
		store(global, nil)
		Expect(resolve("")).To(And(HaveField("Subscription", global), HaveField("Secret", "")))
		store("aso-credential", nil)
		Expect(resolve("")).To(And(HaveField("Subscription", "aso-credential"), HaveField("Secret", "aso-credential")))
		Expect(resolve("named")).Error().To(block(infrav1.CredentialNotFoundReason, f.namespace+"/named"))
		store("named", nil)
		Expect(resolve("named")).To(HaveField("Subscription", "named"))
	})

	It("is missing if the global one is as CAPZ installs it", func() {
		store(global, keys{"AZURE_SUBSCRIPTION_ID": "", "AZURE_TENANT_ID": "", "AZURE_CLIENT_ID": ""})
		Expect(resolve("")).Error().To(block(infrav1.CredentialNotFoundReason, f.namespace+"/aso-credential"))
	})

	DescribeTable("is refused by key, without its value", func(key, value string) {
		store("named", keys{key: value})
		Expect(resolve("named")).Error().To(block(infrav1.InvalidCredentialReason, "key "+key+" of Secret"))
	},
		Entry(nil, "AZURE_SUBSCRIPTION_ID", ""), Entry(nil, "AZURE_TENANT_ID", password), Entry(nil,
			"AUTH_MODE", password),
		Entry(nil, "AZURE_CLIENT_SECRET", ""), Entry(nil, "AZURE_CLIENT_CERTIFICATE", password),
	)

	DescribeTable("chooses only among Azure's clouds", func(settings keys, want arm.Cloud) {
		if settings != nil {
			store(global, settings)
		}
		cloud, err := f.resolver.ASOCloud(ctx, f.secrets, f.key("cluster"))
		Expect(cloud).To(Equal(want))
		if want == (arm.Cloud{}) {
			Expect(err).To(block(infrav1.InvalidCredentialReason, global))
		}
	},
		Entry("without settings", nil, arm.Public),
		Entry("with empty ones", keys{"AZURE_AUTHORITY_HOST": ""}, arm.Public),
		Entry("China", keys{
			"AZURE_AUTHORITY_HOST":            "https://login.chinacloudapi.cn",
			"AZURE_RESOURCE_MANAGER_ENDPOINT": "https://management.chinacloudapi.cn/",
			"AZURE_RESOURCE_MANAGER_AUDIENCE": "https://management.core.chinacloudapi.cn",
		}, arm.China),
		Entry("US Government", keys{"AZURE_RESOURCE_MANAGER_ENDPOINT": "https://management.usgovcloudapi.net"},
			arm.USGovernment),
		Entry("another host", keys{"AZURE_AUTHORITY_HOST": "https://login.example.invalid/"}, arm.Cloud{}),
		Entry("a mixture",
			keys{"AZURE_AUTHORITY_HOST": arm.China.Authority, "AZURE_RESOURCE_MANAGER_AUDIENCE": arm.Public.Audience},
			arm.Cloud{}),
	)
})
