package doctor_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/garbage"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

var _ = Describe("A deleted namespace that has a held Secret", func() {
	const (
		ours   = infrav1.IdentitySecretFinalizer + "/0123"
		theirs = "example.com/hold"
		lease  = `
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: default, name: controller-leader-election-capz}
spec: {holderIdentity: laptop, leaseDurationSeconds: 3600, renewTime: %q}`
	)
	var (
		file string
		held env.Objects
	)
	rescue := func(args ...string) tool.Result {
		GinkgoHelper()
		return runAs(server.User, append([]string{"rescue", namespace, "--backup", file}, args...)...)
	}
	stored := func(name string) (*corev1.Secret, error) {
		return server.Clientset.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	}
	remove := func() {
		GinkgoHelper()
		Expect(server.Client.Delete(ctx, namespaceNamed(namespace))).To(Succeed())
		Expect(server.Delete(ctx, held...)).To(Succeed())
	}
	// elsewhere makes objects in another namespace than the spec's.
	elsewhere := func(do func()) {
		own := namespace
		defer func() { namespace = own }()
		namespace = fixture.Must(server.NewNamespace(ctx, "other"))
		do()
	}
	expectRefusal := func(words string) {
		GinkgoHelper()
		Expect(rescue("--apply")).To(And(HaveField("Code", 3), HaveField("Stdout", ContainSubstring(words))))
		Expect(stored("azure")).To(HaveField("Finalizers", ConsistOf(ours)))
	}

	BeforeEach(func() {
		file = filepath.Join(GinkgoT().TempDir(), "backup.yaml")
		held = append(create(secret, "azure", "finalizers: ["+ours+"]"),
			create(secret, "inline", "finalizers: ["+infrav1.InlineSecretFinalizer+"]")...)
		DeferCleanup(func() {
			for _, object := range held {
				Expect(server.DropFinalizers(ctx, object)).To(Succeed())
			}
		})
	})

	It("is named by the doctor, whichever namespace it examines", func() {
		remove()
		stuck := ConsistOf(finding(doctor.Error, "NamespaceStuck", namespace,
			"Secret azure, Secret inline", "`capaz rescue "+namespace+" --apply`"))
		Expect(examineAs(admin, only("manager")).Findings).To(stuck)
		Expect(examineAs(admin, only("manager"), "-n", "default").Findings).To(stuck)

		By("also beside the manager of another namespace")
		elsewhere(func() { deploy(usualName, capazImage, "'--namespace=$(MY_NAMESPACE)'", "a") })
		Expect(examineAs(admin, only("manager")).Findings).To(stuck)
	})

	It("is left to a manager elsewhere that handles it", func() {
		elsewhere(func() { deploy(usualName, capazImage, "", "a") })
		remove()
		Expect(examineAs(admin, only("manager")).Findings).To(BeEmpty())
		expectRefusal("handles this namespace")
	})

	It("is not rescued before it is deleted", func() {
		expectRefusal("no namespace " + namespace + " is being deleted")
	})

	It("is not rescued while the manager's pod runs", func() {
		create("apiVersion: v1\nkind: Pod\nmetadata: {name: last}\nspec: {containers: [{name: manager, image: any}]}")
		remove()
		expectRefusal("Pod last")
	})

	It("is not rescued while an unknown manager holds a lease", func() {
		create(lease, time.Now().UTC().Format(metav1.RFC3339Micro))
		remove()
		expectRefusal("Lease default/controller-leader-election-capz")
	})

	DescribeTable("is not rescued into a file that has", func(content, complaint string) {
		remove()
		content = os.Expand(content, func(string) string { return namespace })
		Expect(os.WriteFile(file, []byte(content), 0o600)).To(Succeed())
		expectRefusal(complaint)
		Expect(os.ReadFile(file)).To(BeEquivalentTo(content))
	},
		Entry("something else", "password: ["+planted, "is not a backup"),
		Entry("nothing", "", "is not a backup"),
		Entry("another namespace", "{apiVersion: v1, kind: Namespace, metadata: {name: other, uid: a}}",
			"is not a backup"),
		Entry("an earlier deletion", "{apiVersion: v1, kind: Namespace, metadata: {name: $NAME, uid: a}}",
			"another deletion"),
	)

	It("is saved without harm to the files beside the backup", func() {
		remove()
		Expect(os.WriteFile(file+".next", []byte("mine"), 0o600)).To(Succeed())
		Expect(rescue("--apply", "--timeout=1ms").Stdout).To(ContainSubstring("Keep the backup"))
		Expect(filepath.Glob(filepath.Join(filepath.Dir(file), "*"))).To(ConsistOf(file, file+".next"))
		Expect(os.ReadFile(file + ".next")).To(BeEquivalentTo("mine"))
	})

	Describe("whose rescue was interrupted", func() {
		rewrite := func(old, replacement string) {
			GinkgoHelper()
			content := string(fixture.Must(os.ReadFile(file)))
			Expect(content).To(ContainSubstring(old))
			Expect(os.WriteFile(file, []byte(strings.ReplaceAll(content, old, replacement)), 0o600)).To(Succeed())
		}
		expectNoRestore := func(words string) {
			GinkgoHelper()
			Expect(rescue("--apply")).To(And(HaveField("Code", 3), HaveField("Stdout", ContainSubstring(words))))
			_, err := stored("azure")
			Expect(err).To(MatchError(ContainSubstring("not found")))
		}

		BeforeEach(func() {
			remove()
			Expect(rescue("--apply", "--timeout=1ms").Code).To(Equal(3))
			emptied := fixture.Must(server.Clientset.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{}))
			emptied.Spec.Finalizers = nil
			fixture.Must(server.Clientset.CoreV1().Namespaces().Finalize(ctx, emptied, metav1.UpdateOptions{}))
		})

		It("is restored only once, so that what is deleted later stays deleted", func() {
			Expect(rescue("--apply").Code).To(BeZero())
			Expect(server.Delete(ctx, held[0])).To(Succeed())
			Expect(server.DropFinalizers(ctx, held[0])).To(Succeed())
			expectNoRestore("has been restored already")
		})

		It("is not restored to another management cluster", func() {
			system := fixture.Must(server.Clientset.CoreV1().Namespaces().Get(ctx, "kube-system", metav1.GetOptions{}))
			rewrite(string(system.UID), "another")
			expectNoRestore("is from another management cluster")
		})

		It("is restored once an object that is no longer valid has been corrected", func() {
			rewrite("  clientSecret:", "  client/secret:")
			expectNoRestore("correct it in " + file)
			rewrite("  client/secret:", "  clientSecret:")
			Expect(rescue("--apply").Code).To(BeZero())
			Expect(stored("azure")).To(HaveField("Data", HaveKeyWithValue("clientSecret", BeEquivalentTo(planted))))
		})
	})

	It("is not released if the backup cannot be written, nor without --apply", func() {
		remove()
		Expect(rescue()).To(And(HaveField("Code", 0), HaveField("Stdout", And(
			ContainSubstring("- release Secret "+namespace+"/azure"), ContainSubstring("- create Namespace "+namespace),
			ContainSubstring("- create Secret "+namespace+"/azure")))))
		Expect(file).NotTo(BeAnExistingFile())

		file = filepath.Join(file, "below-nothing.yaml")
		Expect(rescue("--apply").Code).To(Equal(1))
		Expect(stored("azure")).To(HaveField("Finalizers", ConsistOf(ours)))
	})

	It("waits for the finalizers of others, and then insists on its backup", func() {
		held = append(held, create(secret, "shared", "finalizers: ["+ours+", "+theirs+"]")...)
		remove()
		Expect(rescue("--apply", "--timeout=50ms")).
			To(And(HaveField("Code", 3), HaveField("Stdout", ContainSubstring("Keep the backup"))))
		Expect(stored("shared")).To(HaveField("Finalizers", ConsistOf(theirs)))
		Expect(os.Stat(file)).To(HaveField("Mode()", os.FileMode(0o600)))

		first := file
		file += ".other"
		Expect(rescue("--apply").Stdout).To(ContainSubstring("an earlier run has saved objects in " + first))
	})

	It("comes back whole, even if each run fails after one write", func() {
		labelled := namespaceNamed(namespace)
		Expect(server.Client.Get(ctx, client.ObjectKeyFromObject(labelled), labelled)).To(Succeed())
		labelled.Labels["team"] = "a"
		Expect(server.Client.Update(ctx, labelled)).To(Succeed())
		remove()
		DeferCleanup(fixture.Must(garbage.Collect(server, GinkgoRandomSeed())).Stop)

		failing := fixture.Must(faultproxy.Start(server.Config))
		DeferCleanup(failing.Close)
		var writes atomic.Int32
		failing.Inject(func(r faultproxy.Request) bool { return faultproxy.Writes()(r) && writes.Add(1) > 1 },
			faultproxy.Answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
		var codes []int
		Eventually(func() int {
			writes.Store(0)
			code := runAs(userOf(failing.Config), "rescue", namespace, "--backup", file, "--apply").Code
			codes = append(codes, code)
			return code
		}).WithPolling(time.Millisecond).Should(BeZero())
		Expect(codes).To(ContainElement(1))

		for _, name := range []string{"azure", "inline"} {
			Expect(stored(name)).To(And(HaveField("DeletionTimestamp", BeNil()), HaveField("Finalizers", HaveLen(1)),
				HaveField("Data", HaveKeyWithValue("clientSecret", BeEquivalentTo(planted)))))
		}
		Expect(server.Clientset.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})).To(And(
			HaveField("DeletionTimestamp", BeNil()), HaveField("Labels", HaveKeyWithValue("team", "a")),
			HaveField("Annotations", BeEmpty())))
	})
})
