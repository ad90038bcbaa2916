package install_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A release", Label("full"), func() {
	It("has a checksum for every file, and programs that know their version", func(ctx SpecContext) {
		var lines []string
		for _, file := range must(os.ReadDir(release())) {
			if file.Name() != "checksums.txt" {
				lines = append(lines,
					fmt.Sprintf("%x  %s", sha256.Sum256(must(os.ReadFile(release(file.Name())))), file.Name()))
			}
		}
		listed := strings.TrimSpace(string(must(os.ReadFile(release("checksums.txt")))))
		Expect(strings.Split(listed, "\n")).To(ConsistOf(lines))

		Expect(env.Run(ctx, nil, released("manager"), "--version")).To(ContainSubstring(version))
		Expect(env.Run(ctx, nil, released("capaz"), "version", "--client")).To(ContainSubstring(version))
	})

	It("has a bill of materials for its programs", func() {
		var bill struct {
			Components []struct {
				Name   string
				Hashes []struct{ Content string }
			}
		}
		Expect(json.Unmarshal(must(os.ReadFile(release("sbom.cdx.json"))), &bill)).To(Succeed())
		for _, program := range []string{released("manager"), released("capaz")} {
			hash := fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(program))))
			Expect(bill.Components).To(ContainElement(And(
				HaveField("Name", filepath.Base(program)), HaveField("Hashes", ConsistOf(HaveField("Content", hash))))))
			for _, module := range must(buildinfo.ReadFile(program)).Deps {
				Expect(bill.Components).To(ContainElement(HaveField("Name", module.Path)))
			}
		}
	})

	It("declares the v1beta2 contract, and lists CAPZ's series from the first to well past the newest", func() {
		Expect(string(must(os.ReadFile(release("metadata.yaml"))))).To(And(
			ContainSubstring("{major: 2, minor: 0, contract: v1beta2}"),
			ContainSubstring("{major: 1, minor: 0,"), ContainSubstring("{major: 1, minor: 40,")))
	})

	It("has components that the Cluster API operator, Rancher Turtles and GitOps tools can take", func() {
		components := must(os.ReadFile(release("infrastructure-components.yaml")))
		Expect(len(components)).To(BeNumerically("<", 1<<20))
		Expect(strings.Contains(string(components), "cert-manager")).To(BeFalse())

		objects := must(env.ParseObjects(components))
		Expect(objects.OfKind(crdKind)).To(HaveLen(len(must(env.OwnCRDs()))))
		for _, crd := range objects.OfKind(crdKind) {
			Expect(crd.GetAnnotations()).To(And(
				HaveKeyWithValue("kustomize.toolkit.fluxcd.io/prune", "disabled"),
				HaveKeyWithValue("argocd.argoproj.io/sync-options", "Prune=false,Delete=false")))
		}
		container := typed[appsv1.Deployment](objects.OfKind("Deployment")[0]).Spec.Template.Spec.Containers[0]
		Expect(container.Name).To(Equal("manager"))
		Expect(container.Args).To(HaveEach(MatchRegexp(`^--[a-z-]+=`)))
		Expect(container.Resources.Requests).To(And(HaveKey(corev1.ResourceCPU), HaveKey(corev1.ResourceMemory)))
		Expect([]*corev1.Probe{container.LivenessProbe, container.ReadinessProbe}).NotTo(ContainElement(BeNil()))
	})

	It("takes CAPZ's variables, and comes through clusterctl otherwise unchanged", func(ctx SpecContext) {
		generated := parse(newClusterctl(release()).with(
			"EXP_MACHINE_POOL=false",
			"EXP_ASO_API=false",
			"EXP_AKS_RESOURCE_HEALTH=true",
			"EXP_EDGEZONE=true",
			"EXP_APISERVER_ILB=true",
			"EXP_SKIP_MACHINE_POOL_MODEL_RECONCILIATION=true",
			"CAPZ_DIAGNOSTICS_ADDRESS=:8080",
			"CAPZ_INSECURE_DIAGNOSTICS=true",
			"AZURE_SUBSCRIPTION_ID_B64=bWluZQ==",
		).run(ctx, "generate", "provider", "--infrastructure", "azure"))

		deployment := typed[appsv1.Deployment](generated.OfKind("Deployment")[0])
		Expect(deployment.Spec.Template.Spec.Containers[0].Args).To(ContainElements(
			"--diagnostics-address=:8080", "--insecure-diagnostics=true",
			"--feature-gates=MachinePool=false,ASOAPI=false,AKSResourceHealth=true,"+
				"EdgeZone=true,APIServerILB=true,SkipMachinePoolModelReconciliation=true"))
		Expect(typed[corev1.Secret](generated.OfKind("Secret")[0]).Data).
			To(HaveKeyWithValue("subscription-id", []byte("mine")))

		// Substitution also reads backslashes and dollars, which patterns and CEL rules have.
		written := must(env.ReadObjects(release("infrastructure-components.yaml")))
		for _, kind := range []string{crdKind, "ValidatingAdmissionPolicy"} {
			for i, object := range written.OfKind(kind) {
				Expect(generated.OfKind(kind)[i].Object["spec"]).
					To(BeComparableTo(object.Object["spec"]), stack.Name(object))
			}
		}
	})

	DescribeTable("is refused, and leaves nothing", func(ctx SpecContext, variable, message string) {
		empty := GinkgoT().TempDir()
		Expect(makeRelease(ctx, empty, variable)).Error().To(MatchError(ContainSubstring(message)))
		Expect(filepath.Glob(filepath.Join(empty, "*", "*"))).To(BeEmpty())
	},
		Entry("with a version that is none", "VERSION=2.0", "must be like v2.0.0"),
		Entry("with one of CAPZ's versions", "VERSION=v1.26.1", "v2.0.0 or later"),
		Entry("with a series that the metadata lacks", "VERSION=v2.99.0", "add the series 2.99"),
		Entry("with an image that clusterctl cannot read", "IMAGE=capaz:dev", "must be a whole name"),
	)
})

var _ = It("The Dockerfile copies every package of the manager's", func(ctx SpecContext) {
	dockerfile := string(must(os.ReadFile(repo.Path("Dockerfile"))))
	ignored := string(must(os.ReadFile(repo.Path(".dockerignore"))))
	packages := must(env.Run(ctx, os.Environ(), "go", "-C", repo.Path(), "list", "-deps", "./cmd/manager"))
	own := regexp.MustCompile(`capaz-project/capaz/(?:v2/)?(\w+)`).FindAllStringSubmatch(packages, -1)
	Expect(own).NotTo(BeEmpty())
	for _, match := range own {
		Expect(dockerfile).To(ContainSubstring("\nCOPY %[1]s %[1]s\n", match[1]))
		Expect(ignored).To(ContainSubstring("\n!%s\n", match[1]))
	}
})
