package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest"
	"github.com/capaz-project/capaz/gate/internal/testserver"
)

// asOperator makes this test program run main, which spares the test a second link.
const asOperator = "GATE_EXAMPLE_AS_OPERATOR"

var server *testserver.Server

func TestMain(m *testing.M) {
	if os.Getenv(asOperator) != "" {
		main()
		return
	}
	testserver.Main(m, &server)
}

func TestOperator(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	RunSpecs(t, "Example operator")
}

func startOperator(wiring string) *gexec.Session {
	GinkgoHelper()
	command := exec.Command(os.Args[0], "-wiring="+wiring, "-cache-sync-timeout=10s", "-kubeconfig="+server.Kubeconfig)
	command.Env = []string{asOperator + "=1"}
	session, err := gexec.Start(command, GinkgoWriter, gexec.NewPrefixedWriter(wiring+": ", GinkgoWriter))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(time.Minute) })
	return session
}

var _ = Describe("With a CRD missing", func() {
	var apps, monitors *gatetest.CRD
	var namespace string
	BeforeEach(func(ctx SpecContext) {
		manifest, err := os.ReadFile("app-crd.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(yaml.UnmarshalStrict(manifest, &apps)).To(Succeed())
		monitors = gatetest.NewCRD(serviceMonitor().GroupVersionKind())
		DeferCleanup(func(ctx SpecContext) error { return server.CRDs.Remove(ctx, apps, monitors) })
		namespace, err = server.NewNamespace(ctx)
		Expect(err).NotTo(HaveOccurred())
	})
	objects := func(crd *gatetest.CRD) dynamic.ResourceInterface {
		resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: "v1", Resource: crd.Spec.Names.Plural}
		return dynamic.NewForConfigOrDie(server.Config).Resource(resource).Namespace(namespace)
	}
	putApp := func(ctx context.Context, name string) {
		GinkgoHelper()
		app := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "example.com/v1", "kind": "App", "spec": map[string]any{"image": "app:1"},
		}}
		app.SetName(name)
		Eventually(objects(apps).Apply).WithArguments(ctx, name, app, metav1.ApplyOptions{FieldManager: "test"}).
			ShouldNot(BeNil())
	}
	awaitDeployment := func(ctx context.Context, name string) {
		GinkgoHelper()
		Eventually(server.Client.Get).
			WithArguments(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &appsv1.Deployment{}).
			Should(Succeed())
	}
	// outlivePlain runs the operator twice, side by side, and returns when the plain one has given up.
	outlivePlain := func(wiring string) *gexec.Session {
		GinkgoHelper()
		gated, plain := startOperator(wiring), startOperator("plain")
		Eventually(plain).Should(gexec.Exit(1))
		Expect(plain.Err).To(gbytes.Say("timed out waiting for cache to be synced"))
		Consistently(gated).ShouldNot(gexec.Exit())
		return gated
	}
	// expectPromptStart passes if any of a few rounds is quick. A busy machine can slow one, and cannot speed one up.
	expectPromptStart := func(round func(name string) time.Duration) {
		GinkgoHelper()
		rounds := 0
		Eventually(func() time.Duration {
			rounds++
			took := round(fmt.Sprint("app-", rounds))
			AddReportEntry("From the CRD being served to work", took)
			if took >= time.Second && rounds == 5 {
				StopTrying("five rounds were slow").Now()
			}
			return took
		}).Should(BeNumerically("<", time.Second))
	}

	It("the plain operator exits, and the one with a source follows the ServiceMonitor CRD", func(ctx SpecContext) {
		Expect(server.CRDs.Install(ctx, apps)).To(Succeed())
		putApp(ctx, "shop")
		operator := outlivePlain("source")
		awaitDeployment(ctx, "shop")

		expectPromptStart(func(name string) time.Duration {
			Expect(server.CRDs.Install(ctx, monitors)).To(Succeed())
			served := time.Now()
			Eventually(objects(monitors).Get).WithArguments(ctx, "shop", metav1.GetOptions{}).ShouldNot(BeNil())
			took := time.Since(served)

			Expect(server.CRDs.Remove(ctx, monitors)).To(Succeed())
			Eventually(operator.Err).Should(gbytes.Say(`(?s)state="Ready".*state="Absent"`))
			putApp(ctx, name)
			awaitDeployment(ctx, name)
			return took
		})
		Eventually(operator.Terminate()).Should(gexec.Exit(0))
	})

	It("the plain operator exits, and the one from the builder follows its own CRD", func(ctx SpecContext) {
		operator := outlivePlain("builder")

		expectPromptStart(func(name string) time.Duration {
			Expect(server.CRDs.Install(ctx, apps)).To(Succeed())
			served := time.Now()
			putApp(ctx, name)
			awaitDeployment(ctx, name)
			took := time.Since(served)

			Expect(server.CRDs.Remove(ctx, apps)).To(Succeed())
			Eventually(operator.Err).Should(gbytes.Say(`"Controller changed state".* state="Waiting"`))
			return took
		})

		Expect(server.CRDs.Install(ctx, apps)).To(Succeed())
		putApp(ctx, "again")
		awaitDeployment(ctx, "again")
		Eventually(operator.Terminate()).Should(gexec.Exit(0))
	})
})
