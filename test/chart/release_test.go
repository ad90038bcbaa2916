package chart_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

var _ = Describe("On an API server, a release", Label("full"), func() {
	const identityCRD = "azureclusteridentities.infrastructure.cluster.x-k8s.io"
	var server *env.Server
	BeforeEach(func() {
		server = must(env.Start(ctx))
		DeferCleanup(server.Stop)
	})

	upgrade := func(chart string, flags ...string) (string, error) {
		return helm(append([]string{"upgrade", "--install", "--create-namespace", "capaz", chart,
			"--kubeconfig", server.Kubeconfig}, flags...)...)
	}
	uninstall := func() { must(helm("uninstall", "capaz", "--kubeconfig", server.Kubeconfig)) }
	kubectl := func(args ...string) string {
		GinkgoHelper()
		common := []string{"--kubeconfig", server.Kubeconfig, "--namespace", installation.Namespace}
		return must(run(must(env.Asset("kubectl")), append(common, args...)...))
	}
	managers := func() []installation.Manager { return must(installation.Managers(ctx, server.Client, "")) }
	crds := func() []apiextensionsv1.CustomResourceDefinition {
		var list apiextensionsv1.CustomResourceDefinitionList
		Expect(server.Client.List(ctx, &list)).To(Succeed())
		return list.Items
	}

	It("is installed, upgraded with its CRDs, uninstalled without them, and installed again", func() {
		By("installing an earlier release, in which a field has another name")
		earlier := filepath.Join(GinkgoT().TempDir(), "capaz")
		must(run("tar", "-xzf", release("2.1.0", "example.com/provider:first"), "-C", filepath.Dir(earlier)))
		crdFile := must(filepath.Glob(filepath.Join(earlier, "config/crd/bases/*_azureclusteridentities.yaml")))[0]
		renamed := strings.Replace(string(must(os.ReadFile(crdFile))), "clientID:\n", "formerID:\n", 1)
		Expect(os.WriteFile(crdFile, []byte(renamed), 0o600)).To(Succeed())
		Expect(upgrade(earlier, "--set=featureGates.EdgeZone=true")).
			To(ContainSubstring("system:serviceaccount:capz-system:capz-manager"))
		Expect(kubectl("get", "crd", identityCRD, "--output=yaml")).To(ContainSubstring("formerID"))

		var stored corev1.Secret
		key := client.ObjectKey{Namespace: installation.Namespace, Name: "sh.helm.release.v1.capaz.v1"}
		Expect(server.Client.Get(ctx, key, &stored)).To(Succeed())
		AddReportEntry("Bytes in Helm's Secret", len(stored.Data["release"]))
		Expect(len(stored.Data["release"])).To(BeNumerically("<", corev1.MaxSecretSize*3/4), "leave room to grow")

		By("being found by the doctor")
		var report doctor.Report
		result := must(tool.Run(ctx, server.User, "doctor", "--output=json"))
		Expect(json.Unmarshal([]byte(result.Stdout), &report)).To(Succeed())
		Expect(report.Managers).To(ConsistOf(HaveField("Product", installation.Capaz)))

		By("upgrading, which keeps the values and the count that was scaled to")
		kubectl("scale", "deployment", installation.Deployment, "--replicas=3")
		later := release("2.2.0", "example.com/provider:second")
		must(upgrade(later, "--reuse-values"))
		Expect(kubectl("get", "crd", identityCRD, "--output=yaml")).NotTo(ContainSubstring("formerID"))
		Expect(managers()).To(ConsistOf(And(
			HaveField("Container().Image", "example.com/provider:second"),
			HaveField("FeatureGates()", HaveKeyWithValue("EdgeZone", true)),
			HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(3))),
		)))

		By("refusing to drop the rights to kinds that are there")
		Expect(upgrade(later, "--set=aks=false")).Error().To(MatchError(ContainSubstring("Set aks=true")))

		By("keeping the CRDs, the namespace and what is in them")
		Expect(server.ApplyYAML(ctx, `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: mine, namespace: capz-system}
spec: {type: WorkloadIdentity, tenantID: tenant, clientID: client}`)).To(Succeed())
		kubectl("create", "secret", "generic", "mine")
		installed := crds()
		expectKept := func() {
			GinkgoHelper()
			Expect(crds()).To(And(HaveLen(len(installed)), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
			Expect(kubectl("get", "namespace", installation.Namespace)).To(ContainSubstring("Active"))
			kubectl("get", "secret/mine", identityCRD+"/mine")
		}
		must(upgrade(later, withoutCRDs))
		expectKept()
		must(upgrade(later, "--reset-values"))
		uninstall()
		expectKept()
		Expect(kubectl("get", "deployments,serviceaccounts,roles,clusterroles,validatingadmissionpolicies")).
			NotTo(MatchRegexp("capa?z"))

		By("taking the CRDs back")
		Expect(server.InstallCRDs(ctx,
			env.SchemalessCRD("monitoring.coreos.com", "PodMonitor", "v1"),
			env.SchemalessCRD("monitoring.coreos.com", "PrometheusRule", "v1"),
		)).To(Succeed())
		must(upgrade(later, "--set=replicas=2,monitoring.enabled=true,contract=v1beta1"))
		kubectl("get", identityCRD+"/mine", "podmonitor/capaz", "prometheusrule/capaz")
		Expect(crds()).To(ContainElement(And(
			HaveField("Spec.Names.Kind", "AzureCluster"),
			HaveField("Labels", HaveKeyWithValue("cluster.x-k8s.io/v1beta2", "")),
		)))
		key.Name = installation.Deployment
		Expect(server.Client.Get(ctx, key, &policyv1.PodDisruptionBudget{})).To(Succeed())
	})

	It("adopts what kustomize has installed, and neither undoes a scaling", func() {
		kustomized := must(env.Kustomize(ctx, "default"))
		Expect(server.Apply(ctx, kustomized...)).To(Succeed())
		kubectl("scale", "deployment", installation.Deployment, "--replicas=3")
		Expect(server.Apply(ctx, kustomized.OfKind("Deployment")...)).To(Succeed())
		before := managers()[0]
		Expect(before.Spec.Replicas).To(HaveValue(BeEquivalentTo(3)))
		kubectl("annotate", "crds", "--selector=cluster.x-k8s.io/provider=infrastructure-azure",
			"helm.sh/resource-policy=keep")
		Expect(upgrade(chart)).Error().To(MatchError(ContainSubstring("cannot be imported")))

		flags := []string{"--take-ownership", "--set=image.repository=example.com/capaz"}
		if strings.Contains(must(helm("upgrade", "--help")), "--force-conflicts") { // Helm 3 has no conflicts.
			Expect(upgrade(chart, flags...)).Error().To(MatchError(ContainSubstring("conflict")))
			flags = append(flags, "--force-conflicts")
		}
		must(upgrade(chart, flags...))
		Expect(managers()).To(ConsistOf(And(
			HaveField("UID", before.UID),
			HaveField("Spec.Replicas", before.Spec.Replicas),
			HaveField("Container().Image", HavePrefix("example.com/capaz:")),
		)))
		must(upgrade(chart, "--set=image.tag=next"))
	})

	It("deletes no CRD when it is left out after an adoption that failed", func() {
		Expect(server.Apply(ctx, must(env.Kustomize(ctx, "crd"))...)).To(Succeed())
		// Helm 4 fails on a CRD that differs from the chart's, as those of another release do.
		kubectl("patch", "crd", identityCRD, "--type=json",
			`--patch=[{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/description", "value": "Old."}]`)
		installed := len(crds())

		_, refusal := upgrade(chart, "--take-ownership")
		must(upgrade(chart, withoutCRDs))
		Expect(crds()).To(And(HaveLen(installed), HaveEach(HaveField("DeletionTimestamp", BeNil()))))

		By("naming the command that makes an adoption safe")
		Expect(refusal).To(MatchError(ContainSubstring("kubectl annotate")))
		kubectl(strings.Fields(regexp.MustCompile(`annotate .*=keep`).FindString(refusal.Error()))...)
		Expect(crds()).To(HaveEach(HaveField("Annotations", HaveKeyWithValue("helm.sh/resource-policy", "keep"))))
	})

	It("is installed in each of two namespaces, beside an administrator's CRDs", func() {
		shared := must(template(chart, "--show-only=templates/crds.yaml", "--show-only=templates/admission.yaml"))
		kubectl("apply", "--server-side", "--filename", file("shared.yaml", shared))
		Expect(crds()).To(HaveLen(len(must(env.OwnCRDs()))))

		for _, namespace := range []string{"team-a", "team-b"} {
			Expect(upgrade(chart, "--namespace", namespace, "--set=namespaced=true")).
				To(ContainSubstring("system:serviceaccount:" + namespace + ":capz-manager"))
			account := "--as=system:serviceaccount:" + namespace + ":" + installation.ServiceAccount
			kubectl("get", identityCRD, "--namespace", namespace, account)
		}
		Expect(managers()).To(HaveLen(2))
	})
})
