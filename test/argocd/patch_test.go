package argocd_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The patch", func() {
	It("has a script for each kind that has a status, and nothing else", func() {
		var keys []string
		for _, crd := range fixture.OwnCRDs() {
			if _, has := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]; has {
				keys = append(keys, keyOf(crd.Spec.Names.Kind))
			}
		}
		Expect(slices.Collect(maps.Keys(scripts))).To(ConsistOf(keys))
	})

	It("takes for externally managed the kinds that the manager does", func() {
		metadata := metav1.ObjectMeta{Annotations: map[string]string{"cluster.x-k8s.io/managed-by": "other"}}
		for _, kind := range kinds.Ours {
			found := healthOf(kind.Kind.Name, map[string]any{"metadata": metadata})
			Expect(be(progressing, "the program that manages").Match(found)).
				To(Equal(kind.ManagedElsewhere(&metadata)), kind.Kind.Name)
		}
	})

	Context("beside Argo CD's other settings", func() {
		var dir string
		run := func(program string, args ...string) ([]byte, error) {
			command := exec.CommandContext(ctx, program, args...)
			command.Dir = dir
			command.Env = []string{"HOME=" + dir}
			command.Stderr = GinkgoWriter
			return command.Output()
		}
		write := func(name, text string) {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
		}
		expectBoth := func(manifest []byte, err error) {
			GinkgoHelper()
			Expect(err).NotTo(HaveOccurred())
			var patched corev1.ConfigMap
			Expect(yaml.Unmarshal(manifest, &patched)).To(Succeed())
			want := maps.Clone(scripts)
			want["admin.enabled"] = "false"
			Expect(patched.Data).To(Equal(want))
			Expect(patched.APIVersion).To(Equal("v1"))
		}
		BeforeEach(func() {
			dir = GinkgoT().TempDir()
			write("argocd-cm.yaml",
				"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\ndata: {admin.enabled: 'false'}")
		})

		It("works with kubectl patch", func() {
			expectBoth(run(fixture.Must(env.Asset("kubectl")),
				"patch", "--local", "--filename=argocd-cm.yaml", "--patch-file", patchFile, "--output=yaml"))
		})

		It("is refused by kubectl apply, which would remove them", Label("full"), func() {
			server := fixture.Must(env.Start(ctx))
			DeferCleanup(server.Stop)
			kubectl := func(args ...string) ([]byte, error) {
				return run(fixture.Must(env.Asset("kubectl")), append(args, "--kubeconfig", server.Kubeconfig)...)
			}
			fixture.Must(kubectl("apply", "--filename=argocd-cm.yaml"))
			for _, side := range []string{"--server-side=false", "--server-side=true"} {
				_, err := kubectl("apply", side, "--filename", patchFile)
				Expect(err).To(HaveOccurred())
			}
			expectBoth(kubectl("patch", "configmap", "argocd-cm", "--patch-file", patchFile, "--output=yaml"))
		})

		It("works as a component", func() {
			Expect(os.CopyFS(filepath.Join(dir, "capaz"), os.DirFS(filepath.Dir(patchFile)))).To(Succeed())
			write("kustomization.yaml", "namespace: argocd\nresources: [argocd-cm.yaml]\ncomponents: [capaz]")
			expectBoth(run(fixture.Must(env.Tool("kustomize")), "build"))
		})
	})
})
