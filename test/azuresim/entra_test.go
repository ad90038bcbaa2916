package azuresim_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	armruntime "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var signingKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func newCertificate() *x509.Certificate {
	key := must(signingKey())
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	return must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))))
}

func sdkOptions(transport policy.Transporter, c cloud.Configuration) azcore.ClientOptions {
	return azcore.ClientOptions{Transport: transport, Cloud: c, Retry: policy.RetryOptions{MaxRetries: -1}}
}

func withSecret(options azcore.ClientOptions, tenant, client, secret string) azcore.TokenCredential {
	return must(azidentity.NewClientSecretCredential(tenant, client, secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options}))
}

// createNSG goes through the SDK's own pipeline and poller.
func createNSG(credential azcore.TokenCredential, options azcore.ClientOptions) (Resource, error) {
	ctx := context.Background()
	pipeline := must(armruntime.NewPipeline("test", "v0.0.0", credential, runtime.PipelineOptions{},
		&arm.ClientOptions{ClientOptions: options}))
	endpoint := options.Cloud.Services[cloud.ResourceManager].Endpoint
	request := must(runtime.NewRequest(ctx, http.MethodPut, runtime.JoinPaths(endpoint, nsg)+"?api-version=2025-03-01"))
	Expect(runtime.MarshalAsJSON(request, located())).To(Succeed())
	first, err := pipeline.Do(request)
	if err != nil {
		return nil, err
	}
	defer first.Body.Close()
	if first.StatusCode >= 400 {
		return nil, runtime.NewResponseError(first)
	}
	return must(runtime.NewPoller[Resource](first, pipeline, nil)).PollUntilDone(ctx, nil)
}

var _ = Describe("Signing in with the Azure SDK", func() {
	var (
		f       *fixture
		options azcore.ClientOptions
	)
	BeforeEach(func() {
		f = withNetwork(Options{})
		options = sdkOptions(f.Client(), cloud.AzurePublic)
		f.SetPrincipal(Principal{
			ClientID:        ClientID,
			Secrets:         []string{"right"},
			ExpiredSecrets:  []string{"old"},
			FederatedTokens: []string{"jwt"},
		})
	})
	works := func(credential azcore.TokenCredential, client string, method SignInMethod) {
		GinkgoHelper()
		Expect(must(createNSG(credential, options)).State()).To(Equal("Succeeded"))
		Expect(f.SignIns(client)).To(ContainElement(And(HaveField("Method", method), HaveField("Status", 200))))
		Expect(f.Requests(nsg)).To(HaveEach(HaveField("ClientID", client)))
		Expect(f.RefusedHosts()).To(BeEmpty())
	}
	fails := func(credential azcore.TokenCredential, text string) {
		GinkgoHelper()
		Expect(createNSG(credential, options)).Error().To(MatchError(ContainSubstring(text)))
	}

	DescribeTable("takes a secret", func(c cloud.Configuration, hosts Cloud) {
		options.Cloud = c
		works(withSecret(options, TenantID, ClientID, "right"), ClientID, WithSecret)
		Expect(f.SignIns("")).To(ConsistOf(HaveField("Host", hosts.Authority)))
		Expect(f.Requests(nsg)).To(HaveEach(HaveField("Host", hosts.ResourceManager)))
	},
		Entry("in the public cloud", cloud.AzurePublic, Public),
		Entry("in China", cloud.AzureChina, China),
		Entry("in the US Government cloud", cloud.AzureGovernment, USGovernment),
	)

	DescribeTable("refuses", func(tenant, client, secret, code string) {
		fails(withSecret(options, tenant, client, secret), code)
	},
		Entry("a wrong secret", TenantID, ClientID, "wrong", "AADSTS7000215"),
		Entry("an expired secret", TenantID, ClientID, "old", "AADSTS7000222"),
		Entry("an unknown client", TenantID, TenantID, "right", "AADSTS700016"),
		Entry("an unknown tenant", ClientID, ClientID, "right", "AADSTS90002"),
		Entry("a malformed tenant", "nonsense", ClientID, "right", "AADSTS900023"),
	)

	It("takes a certificate once it is registered", func() {
		certificate := newCertificate()
		credential := must(azidentity.NewClientCertificateCredential(TenantID, ClientID,
			[]*x509.Certificate{certificate}, must(signingKey()),
			&azidentity.ClientCertificateCredentialOptions{ClientOptions: options}))
		fails(credential, "AADSTS700027")
		f.SetPrincipal(Principal{ClientID: ClientID, Certificates: []*x509.Certificate{certificate}})
		works(credential, ClientID, WithCertificate)
	})

	It("takes a federated token", func() {
		presenting := func(token string) azcore.TokenCredential {
			return must(azidentity.NewClientAssertionCredential(TenantID, ClientID,
				func(context.Context) (string, error) { return token, nil },
				&azidentity.ClientAssertionCredentialOptions{ClientOptions: options}))
		}
		fails(presenting("other"), "AADSTS70021")
		works(presenting("jwt"), ClientID, WithFederatedToken)
	})

	It("takes a managed identity", func() {
		GinkgoT().Setenv("IDENTITY_ENDPOINT", f.IdentityEndpoint())
		GinkgoT().Setenv("IDENTITY_HEADER", IdentityHeader)
		client := rand.Text() // the SDK caches these tokens for the whole process
		credential := must(azidentity.NewManagedIdentityCredential(
			&azidentity.ManagedIdentityCredentialOptions{ClientOptions: options, ID: azidentity.ClientID(client)}))
		fails(credential, "Unable to load the proper Managed Identity")
		f.SetPrincipal(Principal{ClientID: client, ManagedIdentity: true})
		works(credential, client, WithManagedIdentity)
	})

	It("honours the tokens of a removed principal until they expire", func() {
		credential := withSecret(options, TenantID, ClientID, "right")
		works(credential, ClientID, WithSecret)
		f.RemovePrincipal(ClientID)
		works(credential, ClientID, WithSecret)
		f.ExpireTokens(ClientID)
		fails(credential, "ExpiredAuthenticationToken")
	})

	It("is struck only by faults that name tokens", func() {
		f.Refuse(Match{}, Locked())
		outage := f.Refuse(Match{Type: Tokens}, HTMLError())
		credential := withSecret(options, TenantID, ClientID, "right")
		fails(credential, "500 Internal Server Error")
		outage.Lift()
		fails(credential, "ScopeLocked")
	})

	It("checks the token, its audience and its tenant", func() {
		as := func(header string) response { return f.send(http.MethodGet, group, nil, "Authorization", header) }
		Expect(as("")).To(beRefused(401, "AuthenticationFailed"))
		Expect(as("Bearer forged")).To(beRefused(401, "InvalidAuthenticationToken"))
		Expect(as("Bearer " + f.tokenFor(ClientID, China))).To(beRefused(401, "InvalidAuthenticationTokenAudience"))
		f.SetTenant(SubscriptionID, "another")
		Expect(f.get(group)).To(beRefused(401, "InvalidAuthenticationTokenTenant"))
	})

	It("knows no other host", func() {
		Expect(f.try(http.MethodGet, "https://elsewhere.invalid/", nil)).Error().
			To(MatchError(ContainSubstring("not one of Azure's hosts")))
		Expect(f.RefusedHosts()).To(ConsistOf("elsewhere.invalid"))
	})

	Context("through the proxy", func() {
		var (
			env    map[string]string
			client *http.Client
		)
		BeforeEach(func() {
			Expect(f.Start()).To(Succeed())
			DeferCleanup(f.Close)
			env = map[string]string{}
			for _, variable := range f.Env() {
				name, value, _ := strings.Cut(variable, "=")
				env[name] = value
			}
			proxy := must(url.Parse(env["HTTPS_PROXY"]))
			roots := x509.NewCertPool()
			Expect(roots.AppendCertsFromPEM(must(os.ReadFile(env["SSL_CERT_FILE"])))).To(BeTrue())
			client = &http.Client{Transport: &http.Transport{
				Proxy: func(r *http.Request) (*url.URL, error) {
					if r.URL.Host == proxy.Host {
						return nil, nil
					}
					return proxy, nil
				},
				DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
					if address != proxy.Host {
						return nil, fmt.Errorf("%s is not the simulator", address)
					}
					return new(net.Dialer).DialContext(ctx, network, address)
				},
				TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true,
			}}
			options.Transport = client
		})

		It("serves Azure's hosts under its own authority, and can break a connection", func() {
			credential := withSecret(options, TenantID, ClientID, "right")
			f.LoseReplies(Match{Times: 1})
			Expect(createNSG(credential, options)).Error().To(HaveOccurred())
			Expect(f.Exists(nsg)).To(BeTrue())
			works(credential, ClientID, WithSecret)
		})

		It("serves managed identities", func() {
			GinkgoT().Setenv("IDENTITY_ENDPOINT", env["IDENTITY_ENDPOINT"])
			GinkgoT().Setenv("IDENTITY_HEADER", env["IDENTITY_HEADER"])
			id := rand.Text()
			f.SetPrincipal(Principal{ClientID: id, ManagedIdentity: true})
			works(must(azidentity.NewManagedIdentityCredential(
				&azidentity.ManagedIdentityCredentialOptions{ClientOptions: options, ID: azidentity.ClientID(id)})), id,
				WithManagedIdentity)
		})

		It("refuses and notes any other host", func() {
			Expect(client.Get("https://elsewhere.invalid:6443/")).Error().To(MatchError(ContainSubstring("Forbidden")))
			Expect(f.RefusedHosts()).To(ConsistOf("elsewhere.invalid:6443"))
		})

		It("leaves nothing behind when it is closed", func() {
			Expect(f.Close()).To(Succeed())
			Expect(env["SSL_CERT_FILE"]).NotTo(BeAnExistingFile())
			Expect(f.get(group).Status).To(Equal(200))
		})
	})
})
