package identity_test

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

func TestIdentity(t *testing.T) {
	// With either variable missing, the SDK would turn to the metadata address.
	t.Setenv("IDENTITY_ENDPOINT", azuresim.New(azuresim.Options{}).IdentityEndpoint())
	t.Setenv("IDENTITY_HEADER", azuresim.IdentityHeader)
	RegisterFailHandler(Fail)
	RunSpecs(t, "Identity")
}

// password is in every credential that must not be quoted.
const password = "MARKED~secret.value_8Q"

var (
	ctx = context.Background()
	// own is registered in Entra, and unregistered is not.
	own, unregistered keyPair
)

var _ = BeforeSuite(func() {
	own = certify(must(rsa.GenerateKey(rand.Reader, 2048)))
	unregistered = certify(must(rsa.GenerateKey(rand.Reader, 2048)))
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

type keyPair struct {
	key         crypto.Signer
	certificate *x509.Certificate
}

const certificateLife = 24 * time.Hour

func certify(key crypto.Signer) keyPair {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "capaz"}, NotAfter: time.Now().Add(certificateLife)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return keyPair{key, must(x509.ParseCertificate(der))}
}

func pemOf(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

func (p *keyPair) certPEM() string { return pemOf("CERTIFICATE", p.certificate.Raw) }
func (p *keyPair) keyDER() []byte  { return must(x509.MarshalPKCS8PrivateKey(p.key)) }
func (p *keyPair) keyPEM() string  { return pemOf("PRIVATE KEY", p.keyDER()) }
func (p *keyPair) pem() string     { return p.certPEM() + p.keyPEM() }

// fixture is one spec's Kubernetes, folder and Azure, with a principal that can sign in in every way.
type fixture struct {
	namespace, dir, clientID string
	azure                    *azuresim.Simulator
	clock                    *clocktesting.FakeClock
	cloud                    arm.Cloud
	options                  identity.Options
	resolver                 *identity.Resolver
	client                   client.Client
	secrets                  *secrets.Feed
}

var f *fixture

var _ = BeforeEach(func() {
	f = &fixture{
		client: newClient(),
		dir:    GinkgoT().TempDir(),
		// The SDK keeps the tokens of managed identities for the whole process, so each spec needs its own client ID.
		clientID: string(uuid.NewUUID()),
		azure:    azuresim.New(azuresim.Options{}),
		clock:    clocktesting.NewFakeClock(time.Now()),
		cloud:    arm.Public,
	}
	f.namespace = f.newNamespace("team-a")
	f.secrets = secrets.NewUnwatched(f.client).Subscribe()
	f.azure.SetPrincipal(azuresim.Principal{
		ClientID:        f.clientID,
		Secrets:         []string{password, password + "2"},
		ExpiredSecrets:  []string{password + "-old"},
		Certificates:    []*x509.Certificate{own.certificate},
		FederatedTokens: []string{password + "-token"},
		ManagedIdentity: true,
	})
	f.configure(func(o *identity.Options) {
		o.Identities = f.client
		o.Namespaces = f.client
		o.Clock = f.clock
		o.FederatedTokenFile = f.file("token", password+"-token\n")
		o.Connector = arm.NewConnector(arm.Options{Transport: f.azure, Clock: f.clock})
	})
})

var _ = AfterEach(func() { Expect(f.azure.RefusedHosts()).To(BeEmpty()) })

func (f *fixture) configure(change func(*identity.Options)) {
	change(&f.options)
	f.resolver = identity.NewResolver(f.options)
}

func (f *fixture) newNamespace(name string) string {
	GinkgoHelper()
	Expect(f.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	return name
}

func (f *fixture) key(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: f.namespace, Name: name}
}

func (f *fixture) file(name, content string) string {
	GinkgoHelper()
	path := filepath.Join(f.dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// secret makes or replaces the Secret that the fixture's identity names.
func (f *fixture) secret(keysAndValues ...string) {
	GinkgoHelper()
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "credential"}, Data: map[string][]byte{},
	}
	for i := 0; i < len(keysAndValues); i += 2 {
		secret.Data[keysAndValues[i]] = []byte(keysAndValues[i+1])
	}
	if f.client.Update(ctx, secret) != nil {
		Expect(f.client.Create(ctx, secret)).To(Succeed())
	}
}

type spec = infrav1.AzureClusterIdentitySpec

// identity makes or replaces the fixture's identity.
func (f *fixture) identity(kind infrav1.IdentityType, changes ...func(*spec)) *infrav1.AzureClusterIdentity {
	GinkgoHelper()
	object := &infrav1.AzureClusterIdentity{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "azure"},
		Spec: spec{
			Type: kind, TenantID: azuresim.TenantID, ClientID: f.clientID,
			ClientSecret: infrav1.SecretReference{Name: "credential"}, AllowedNamespaces: &infrav1.AllowedNamespaces{},
		},
	}
	for _, change := range changes {
		change(&object.Spec)
	}
	Expect(client.IgnoreNotFound(f.client.Delete(ctx, object))).To(Succeed())
	Expect(f.client.Create(ctx, object)).To(Succeed())
	return object
}

func (f *fixture) resolveFrom(namespace string) (*identity.Login, error) {
	return f.resolver.Resolve(ctx, identity.Request{
		Identity: f.key("azure"),
		User:     types.NamespacedName{Namespace: namespace, Name: "cluster"},
		Cloud:    f.cloud,
		Secrets:  f.secrets,
	})
}

func (f *fixture) resolve() (*identity.Login, error) { return f.resolveFrom(f.namespace) }

// use resolves the identity and makes a request to Azure with it.
func (f *fixture) use() error {
	login, err := f.resolve()
	if err == nil {
		_, err = login.Azure.Get(ctx, arm.GroupID(azuresim.SubscriptionID, "demo"))
	}
	return err
}

// halt matches an error that becomes a short condition, free of secrets, with the reason and all the words.
func halt(state outcome.State, reason string, words ...string) gomegatypes.GomegaMatcher {
	message := []gomegatypes.GomegaMatcher{
		Not(ContainSubstring("MARKED")),
		WithTransform(utf8.RuneCountInString, BeNumerically("<", 400)),
	}
	for _, word := range words {
		message = append(message, ContainSubstring(word))
	}
	return And(HaveOccurred(), WithTransform(outcome.Of,
		And(HaveField("Message", And(message...)), HaveField("Reason", reason), HaveField("State", state))))
}

func block(reason string, words ...string) gomegatypes.GomegaMatcher {
	return halt(outcome.Blocked, reason, words...)
}
