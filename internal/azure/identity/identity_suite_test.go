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

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gcustom"
	gomegatypes "github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func TestIdentity(t *testing.T) {
	// With either variable missing, the SDK would turn to the metadata address.
	t.Setenv("IDENTITY_ENDPOINT", azuresim.New(azuresim.Options{}).IdentityEndpoint())
	t.Setenv("IDENTITY_HEADER", azuresim.IdentityHeader)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Identity")
}

// password is in every credential that must not be quoted.
const password = "MARKED~secret.value_8Q"

var (
	ctx    = context.Background()
	server *env.Server
	store  *secrets.Store
	// own is registered in Entra, and stranger is not.
	own, stranger keyPair
)

var _ = BeforeSuite(func() {
	log.SetLogger(logr.Discard())
	server = must(env.Start(ctx))
	DeferCleanup(server.Stop)
	Expect(infrav1.AddToScheme(server.Client.Scheme())).To(Succeed())
	Expect(server.InstallCRDs(ctx, must(env.OwnCRDs()).Only("AzureClusterIdentity"))).To(Succeed())

	mgr := must(manager.New(server.Config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}}))
	store = must(secrets.New(mgr, ""))
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(running) }()
	DeferCleanup(func() {
		stop()
		Expect(<-stopped).To(Succeed())
	})

	own, stranger = certify(must(rsa.GenerateKey(rand.Reader, 2048))), certify(must(rsa.GenerateKey(rand.Reader, 2048)))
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
	return keyPair{key, must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))))}
}

func pemOf(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

func (p *keyPair) certPEM() string { return pemOf("CERTIFICATE", p.certificate.Raw) }
func (p *keyPair) keyDER() []byte  { return must(x509.MarshalPKCS8PrivateKey(p.key)) }
func (p *keyPair) keyPEM() string  { return pemOf("PRIVATE KEY", p.keyDER()) }
func (p *keyPair) pem() string     { return p.certPEM() + p.keyPEM() }

// world is one spec's namespace, folder and Azure, with a principal that can sign in in every way.
type world struct {
	namespace, dir, clientID string
	azure                    *azuresim.Simulator
	clock                    *clocktesting.FakeClock
	cloud                    arm.Cloud
	options                  identity.Options
	resolver                 *identity.Resolver
	feed                     *secrets.Feed
}

var w *world

var _ = BeforeEach(func() {
	w = &world{
		namespace: must(server.NewNamespace(ctx, "identity")), dir: GinkgoT().TempDir(),
		clientID: string(uuid.NewUUID()), // the SDK keeps the tokens of managed identities for the whole process
		azure:    azuresim.New(azuresim.Options{}), clock: clocktesting.NewFakeClock(time.Now()), cloud: arm.Public, feed: store.Subscribe(),
	}
	w.azure.SetPrincipal(azuresim.Principal{
		ClientID: w.clientID, Secrets: []string{password, password + "2"}, ExpiredSecrets: []string{password + "-old"},
		Certificates: []*x509.Certificate{own.certificate}, FederatedTokens: []string{password + "-token"}, ManagedIdentity: true,
	})
	w.configure(func(o *identity.Options) {
		*o = identity.Options{
			Identities: server.Client, Namespaces: server.Client, Clock: w.clock, FederatedTokenFile: w.file("token", password+"-token\n"),
			Connector: arm.NewConnector(arm.Options{Transport: w.azure, Clock: w.clock}),
		}
	})
})

var _ = AfterEach(func() { Expect(w.azure.RefusedHosts()).To(BeEmpty()) })

func (w *world) configure(change func(*identity.Options)) {
	change(&w.options)
	w.resolver = identity.NewResolver(w.options)
}

func (w *world) key(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: w.namespace, Name: name}
}

func (w *world) file(name, content string) string {
	GinkgoHelper()
	path := filepath.Join(w.dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// secret makes or replaces the Secret that the world's identity names.
func (w *world) secret(keysAndValues ...string) {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "credential"}, Data: map[string][]byte{}}
	for i := 0; i < len(keysAndValues); i += 2 {
		secret.Data[keysAndValues[i]] = []byte(keysAndValues[i+1])
	}
	if server.Client.Update(ctx, secret) != nil {
		Expect(server.Client.Create(ctx, secret)).To(Succeed())
	}
}

type spec = infrav1.AzureClusterIdentitySpec

// identity makes or replaces the world's identity.
func (w *world) identity(kind infrav1.IdentityType, changes ...func(*spec)) *infrav1.AzureClusterIdentity {
	GinkgoHelper()
	object := &infrav1.AzureClusterIdentity{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "azure"},
		Spec: spec{
			Type: kind, TenantID: azuresim.TenantID, ClientID: w.clientID,
			ClientSecret: infrav1.SecretReference{Name: "credential"}, AllowedNamespaces: &infrav1.AllowedNamespaces{},
		},
	}
	for _, change := range changes {
		change(&object.Spec)
	}
	Expect(client.IgnoreNotFound(server.Client.Delete(ctx, object))).To(Succeed())
	Expect(server.Client.Create(ctx, object)).To(Succeed())
	return object
}

func (w *world) resolveFrom(namespace string) (*identity.Login, error) {
	return w.resolver.Resolve(ctx, identity.Request{
		Identity: w.key("azure"), User: types.NamespacedName{Namespace: namespace, Name: "cluster"}, Cloud: w.cloud, Secrets: w.feed,
	})
}

func (w *world) resolve() (*identity.Login, error) { return w.resolveFrom(w.namespace) }

// use resolves the identity and makes a request to Azure with it.
func (w *world) use() error {
	login, err := w.resolve()
	if err == nil {
		_, err = login.Azure.Get(ctx, arm.GroupID(azuresim.SubscriptionID, "demo"))
	}
	return err
}

// halt matches an error that becomes a short condition, free of secrets, with the reason and all the words.
func halt(state outcome.State, reason string, words ...string) gomegatypes.GomegaMatcher {
	message := []gomegatypes.GomegaMatcher{
		Not(ContainSubstring("MARKED")),
		gcustom.MakeMatcher(func(text string) (bool, error) { return len([]rune(text)) < 400, nil }).WithMessage("be under 400 characters"),
	}
	for _, word := range words {
		message = append(message, ContainSubstring(word))
	}
	return And(HaveOccurred(), WithTransform(outcome.Of, And(HaveField("Message", And(message...)), HaveField("Reason", reason), HaveField("State", state))))
}

func block(reason string, words ...string) gomegatypes.GomegaMatcher {
	return halt(outcome.Blocked, reason, words...)
}
