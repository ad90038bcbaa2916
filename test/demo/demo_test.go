package demo_test

import (
	"context"
	"io"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

const (
	phase  = ".status.phase"
	reason = `.status.conditions[?(@.type=="Ready")].reason`

	// team moves what follows to a namespace, a subscription and a service principal that the demo has not heard of.
	team = `export NAMESPACE=team AZURE_CLIENT_SECRET_B64=$(printf ours | base64)
		export AZURE_SUBSCRIPTION_ID=aaaaaaaa-0000-0000-0000-000000000001
		export AZURE_TENANT_ID=aaaaaaaa-0000-0000-0000-000000000002
		export AZURE_CLIENT_ID=aaaaaaaa-0000-0000-0000-000000000003
	`
)

var _ = Describe("The kept demo", Label("full"), Ordered, func() {
	var s *session

	// expectUp waits until each cluster of a namespace has the workers that it asks for, and every Machine runs.
	expectUp := func(ctx context.Context, namespace string, clusters int) {
		GinkgoHelper()
		Eventually(ctx, func(g Gomega) {
			in := " -n " + namespace
			wanted, err := s.fields("clusters"+in, ".status.workers.desiredReplicas")(ctx)
			g.Expect(wanted, err).To(And(HaveLen(clusters), HaveEach(Not(BeElementOf("", "0")))))
			g.Expect(s.fields("clusters"+in, ".status.workers.readyReplicas")(ctx)).To(Equal(wanted))
			g.Expect(s.fields("machines,machinepools"+in, phase)(ctx)).To(HaveEach("Running"))
		}).Should(Succeed())
	}

	BeforeAll(func(ctx SpecContext) { s = startSession(ctx) })

	AfterEach(func() {
		if CurrentSpecReport().Failed() && s != nil {
			GinkgoWriter.Print(s.shown())
		}
	})

	It("runs each command that it prints, and the clusters come up", func(ctx SpecContext) {
		var out strings.Builder
		for _, command := range s.suggestions {
			out.WriteString(s.run(ctx, command) + "\n")
		}

		Expect(out.String()).To(SatisfyAll(
			MatchRegexp(`hello-workers-\S+ +Ready`),
			ContainSubstring("0 errors, 0 warnings"),
			ContainSubstring("Resources to create: 6. Problems: 0."),
			ContainSubstring("Objects with changes: 0. Halted: 0."),
			ContainSubstring(`capaz_objects{kind="AzureCluster",ready="True"`),
		))
		expectUp(ctx, "default", 4)
		Expect(s.run(ctx, "azure show two")).To(ContainSubstring("virtualMachines/two-workers-"))
	})

	It("builds a cluster again that was deleted", func(ctx SpecContext) {
		s.run(ctx, "kubectl delete cluster two managed")
		Expect(s.run(ctx, "azure show")).NotTo(MatchRegexp(`resourceGroups/(two|managed)\n`))
		Eventually(ctx, s.output("kubectl get secrets,kubeadmconfigtemplates,azuremachinetemplates -o name")).
			ShouldNot(ContainSubstring("/two-"))

		for _, command := range s.suggestions {
			if strings.Contains(command, "kubectl apply") {
				s.run(ctx, command)
			}
		}
		expectUp(ctx, "default", 4)
		s.run(ctx, "kubectl delete cluster two managed --wait=false")
	})

	It("runs out of quota and of capacity, for VMs, scale sets and AKS, and recovers", func(ctx SpecContext) {
		stuck := func(why string) {
			GinkgoHelper()
			Eventually(ctx, s.fields("azuremachines", reason)).Should(ContainElement(why))
			Eventually(ctx, s.fields("azuremachinepools,azureasomanagedmachinepools", reason)).
				Should(ConsistOf(why, why))
		}
		s.run(ctx, `azure no-quota
			kubectl scale machinedeployment hello-workers --replicas=4
			kubectl scale machinepool hello-pool inline-system --replicas=4`)
		stuck("QuotaExceeded")

		Expect(s.run(ctx, "azure no-capacity >/dev/null; azure undo no-quota")).To(Equal("Faults: no-capacity"))
		stuck("NoCapacity")

		s.run(ctx, "azure undo")
		expectUp(ctx, "default", 2)
	})

	It("loses a VM, and holds its Machine's deletion up with a lock", func(ctx SpecContext) {
		machine := strings.Fields(s.run(ctx, "kubectl get machines -l pool=hello-workers --no-headers"))[0]
		its := "azuremachines --field-selector metadata.name=" + machine

		s.run(ctx, "azure delete-vm "+machine)
		Eventually(ctx, s.fields(its, reason)).Should(ConsistOf("ResourceGone"))
		Expect(s.run(ctx, "capaz doctor --manager-url=$MANAGER_URL || true")).To(ContainSubstring("ResourceGone"))

		other := strings.Fields(s.run(ctx, "kubectl get machines -l pool=hello-workers --no-headers | tail -1"))[0]
		s.run(ctx, "azure lock hello; kubectl delete machine --wait=false "+machine+" "+other)
		Eventually(ctx, s.output("kubectl get azuremachine -o yaml "+other)).Should(ContainSubstring("ScopeLocked"))

		s.run(ctx, "azure undo lock hello")
		Eventually(ctx, s.fields("machines", ".metadata.name")).ShouldNot(ContainElement(BeElementOf(machine, other)))
		expectUp(ctx, "default", 2)
	})

	It("builds every flavor at once, with the user's own namespace and credentials", func(ctx SpecContext) {
		flavors, err := os.ReadDir(repo.Path("templates", "flavors"))
		Expect(err).NotTo(HaveOccurred())
		s.run(ctx, team+`kubectl create namespace team
			for file in templates/identity.yaml templates/aso-credential.yaml templates/clusterclass-*.yaml; do
				clusterctl generate yaml --from $file | kubectl apply -n team -f -
			done
			for flavor in $(ls templates/flavors); do
				# This one's pool names its VMs as that of examples/machinepool.yaml does.
				if [ $flavor = machinepool ]; then export CLUSTER_NAME=hello; else export CLUSTER_NAME=my-$flavor; fi
				kubectl kustomize templates/flavors/$flavor | clusterctl generate yaml | kubectl apply -n team -f -
			done`)
		expectUp(ctx, "team", len(flavors))

		s.run(ctx, "kubectl delete namespace team")
		Expect(s.run(ctx, "azure show")).NotTo(ContainSubstring("resourceGroups/my-"))
	})

	It("builds an AKS cluster that has only Entra's accounts, under a workload identity", func(ctx SpecContext) {
		s.run(ctx, `kubectl create namespace entra
			kubectl apply -n entra -f - <<-END
				apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
				kind: AzureClusterIdentity
				metadata: {name: azure}
				spec: {type: WorkloadIdentity, allowedNamespaces: {list: [entra]},
				  tenantID: bbbbbbbb-0000-0000-0000-000000000001, clientID: bbbbbbbb-0000-0000-0000-000000000002}
			END
			awk '{sub(/namespace: default/, "namespace: entra"); sub(/11111111/, "bbbbbbbb")} 1
				/location:/ {print "  disableLocalAccounts: true"
					print "  aadProfile: {managed: true, adminGroupObjectIDs: [bbbbbbbb-0000-0000-0000-000000000003]}"}
			' examples/aks.yaml | kubectl apply -f -`)
		expectUp(ctx, "entra", 1)

		Eventually(ctx, s.output("capaz plan -n entra")).Should(ContainSubstring("Halted: 0"))
	})

	It("leaves nothing behind after Ctrl-C, and a shell that was set up says so", func(ctx SpecContext) {
		shell := s.shell(ctx, `echo "$MANAGER_URL"; read -r; azure show || ! curl -s "$MANAGER_URL/healthz"`)
		said := gbytes.NewBuffer()
		shell.Stdout, shell.Stderr = said, said
		keyboard, err := shell.StdinPipe()
		Expect(err).NotTo(HaveOccurred())
		Expect(shell.Start()).To(Succeed())
		Eventually(ctx, said).Should(gbytes.Say("http://127.0.0.1:"))

		s.interrupt()

		Expect(io.WriteString(keyboard, "\n")).Error().NotTo(HaveOccurred())
		Expect(shell.Wait()).To(Succeed())
		Expect(said).To(gbytes.Say("demo is not running"))
		Expect(s.shown()).NotTo(MatchRegexp("The demo (failed|was interrupted)"))
		Expect(os.ReadDir(s.temp)).To(BeEmpty())
		Expect(os.ReadDir(s.home)).To(BeEmpty())
	})
})
