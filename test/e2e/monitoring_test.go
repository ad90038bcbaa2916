package e2e_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("Monitoring", func() {
	It("links each alert to its section of the troubleshooting page", func(ctx SpecContext) {
		const docs = "https://github.com/capaz-project/capaz/blob/main/docs/"
		alerts := alertsOf(must(env.Kustomize(ctx, "prometheus")))
		Expect(alerts).To(HaveLen(5))
		for _, alert := range alerts {
			link := "troubleshooting.md#alert-" + strings.ToLower(alert.Name)
			Expect(alert.Annotations).To(HaveKeyWithValue("runbook_url", docs+link))
			Expect(page("monitoring.md")).To(ContainSubstring("(" + link + ")"))
			Expect(page("troubleshooting.md")).To(ContainSubstring("\n## Alert: " + alert.Name + "\n"))
		}
	})

	It("serves every metric that alerts and docs name, and logs each write", Label("full"), func(ctx SpecContext) {
		f := newFixtureIn(ctx, bareStack(ctx))
		Expect(f.InstallCapaz(ctx)).To(Succeed())
		Expect(f.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		flags := []string{"--insecure-diagnostics=false", "--logging-format=json", "--reconciler-requeue=1s"}
		m := must(f.StartManager(ctx, process.Electing(stack.Namespace, flags...)...))
		config := must(env.Kustomize(ctx, "prometheus"))
		scrape := podMonitor(ctx, f.Stack, config, m.MetricsURL())
		have := func(value any, format string, args ...any) OmegaMatcher {
			return HaveKeyWithValue(fmt.Sprintf(format, args...), BeNumerically("==", value))
		}

		By("counting a cluster that is not ready, and a throttled subscription")
		f.Azure.Refuse(azuresim.Match{Type: azuresim.VirtualNetworks, Times: 1}, azuresim.Throttled(time.Second))
		policy := f.Azure.Refuse(azuresim.Match{Type: azuresim.LoadBalancers, Writes: true}, azuresim.DeniedByPolicy())
		machines := slices.Concat(f.plainMachine("a", stack.FromSecret), f.plainMachine("b", stack.FromSecret))
		Expect(f.Apply(ctx, slices.Concat(f.plainCluster(), machines)...)).To(Succeed())
		Eventually(ctx, scrape).Should(And(
			have(0, `capaz_cluster_ready{cluster="plain",cluster_namespace=%q}`, f.namespace),
			have(1, `capaz_objects{kind="AzureCluster",ready="False",reason="DeniedByPolicy"}`),
			have(2, `capaz_objects{kind="AzureMachine",ready="False",reason="WaitingForClusterInfrastructure"}`),
			have(1, `capaz_azure_throttled_total{scope="subscription",subscription=%q}`, f.subscription),
			HaveKeyWithValue(`capaz_oldest_unfinished_seconds{kind="AzureCluster",phase="creation"}`,
				BeNumerically("~", 0, env.Timeout.Seconds())),
		))

		By("counting every request once all is ready")
		policy.Lift()
		f.expectProvisioned(ctx, 2)
		tag := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"additionalTags":{"team":"a-value"}}}`))
		Expect(f.Client.Patch(ctx, f.plainMachine("b", stack.FromSecret)[0], tag)).To(Succeed())
		Eventually(ctx, m.Log.String).Should(ContainSubstring(`"action":"updating"`))
		const remaining = `capaz_azure_remaining_requests{limit=%q,subscription=%q}`
		Eventually(ctx, func(g Gomega) {
			metrics, err := scrape(ctx)
			g.Expect(err).NotTo(HaveOccurred())
			requests := f.Azure.Requests(f.subscription)
			g.Expect(metrics.sum("capaz_azure_requests_total")).To(BeNumerically("==", len(requests)))
			g.Expect(metrics.sum("capaz_azure_request_duration_seconds_count")).To(BeNumerically("==", len(requests)))
			g.Expect(metrics.sum("capaz_azure_requests_total", `type="operations"`)).
				To(BeNumerically("==", len(requests.Matching(azuresim.Match{OnlyPolls: true}))))
			g.Expect(metrics.sum("capaz_objects")).To(BeNumerically("==", 4))
			g.Expect(metrics).To(And(
				have(2, `capaz_azure_requests_total{code="201",method="PUT",type=%q}`, azuresim.VirtualMachines),
				have(1, `capaz_azure_requests_total{code="429",method="GET",type=%q}`, azuresim.VirtualNetworks),
				have(policy.Hits(),
					`capaz_azure_requests_total{code="403",method="PUT",type=%q}`, azuresim.LoadBalancers),
				have(249, remaining, "subscription-reads", f.subscription),
				have(11, remaining, "Microsoft.Compute/PutVMResource", f.subscription),
				have(1, `capaz_cluster_ready{cluster="plain",cluster_namespace=%q}`, f.namespace),
				have(2, `capaz_objects{kind="AzureMachine",ready="True",reason="Provisioned"}`),
				have(1, `capaz_controller_state{controller="azuremachine",state="Running"}`),
				have(0, `controller_runtime_reconcile_errors_total{controller="azurecluster"}`),
				Not(HaveKey(HavePrefix("capaz_oldest_unfinished_seconds"))),
			))
		}).Should(Succeed())

		By("logging each write as JSON, with the names of the changed fields")
		var correlationIDs []string
		for _, write := range f.Azure.Writes(f.subscription) {
			correlationIDs = append(correlationIDs, write.CorrelationID)
		}
		writes := func() []map[string]any { return logLines(&m.Log, "Azure write") }
		Eventually(ctx, writes).Should(HaveLen(len(correlationIDs)))
		Expect(writes()).To(HaveEach(And(HaveKeyWithValue("correlationID", BeElementOf(correlationIDs)),
			Or(HaveKey("AzureCluster"), HaveKey("AzureMachine")),
			HaveKey("time"), HaveKey("level"), HaveKey("controller"),
			HaveKeyWithValue("resource", HavePrefix("/subscriptions/")))))
		Expect(writes()).To(ContainElements(HaveKey("refused"),
			And(HaveKeyWithValue("AzureMachine", HaveKeyWithValue("name", "b")),
				HaveKeyWithValue("fields", ContainElement(ContainSubstring("tags"))))))
		Expect(m.Log.String()).NotTo(ContainSubstring("a-value"))

		By("showing a deletion that hangs, and a kind that stays ready with an object that does not decode")
		f.Azure.Refuse(azuresim.Match{Type: azuresim.VirtualMachines, Writes: true}, azuresim.Locked())
		Expect(f.Delete(ctx, f.plainMachine("a", stack.FromSecret)[1])).To(Succeed())
		schemaless := must(env.OwnCRDs()).Only("AzureMachineTemplate").Edited(env.DropSchema)
		Expect(f.InstallCRDs(ctx, schemaless)).To(Succeed())
		undecodable := f.parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: odd}
spec: {template: 7}
`)
		Eventually(ctx, f.Apply).WithArguments(undecodable[0]).Should(Succeed())
		Eventually(ctx, func() []map[string]any {
			return logLines(&m.Log, "Object does not decode")
		}).Should(HaveLen(1))
		Eventually(ctx, scrape).Should(And(
			have(1, `capaz_objects{kind="AzureMachine",ready="False",reason="DeletionFailed"}`),
			HaveKey(`capaz_oldest_unfinished_seconds{kind="AzureMachine",phase="deletion"}`),
			have(1, `capaz_kind_state{crd=%q,reason="Watching",state="Ready"}`, schemaless[0].Name),
		))

		metrics := must(scrape(ctx))
		manual, _, _ := strings.Cut(page("monitoring.md"), "## While observing") // test/cli/plan checks those
		documented := sets.New[string]()
		tableRow := regexp.MustCompile("(?m)^\\| `([a-z]+_[a-z_]+)` \\|([^|]*)\\|")
		for _, row := range tableRow.FindAllStringSubmatch(manual, -1) {
			documented.Insert(row[1])
			for _, label := range append(regexp.MustCompile(`[a-z_]+`).FindAllString(row[2], -1), "") {
				Expect(slices.Collect(maps.Keys(metrics))).
					To(ContainElement(MatchRegexp(`^%s(_count)?\b.*\b%s`, row[1], label)))
			}
		}
		named := slices.Collect(maps.Keys(metrics))
		for _, alert := range alertsOf(config) {
			named = append(named, alert.Expr)
		}
		metricName := regexp.MustCompile(`\bcapaz_[a-z_]+`)
		for _, name := range metricName.FindAllString(strings.Join(append(named, manual), " "), -1) {
			Expect(documented).To(HaveKey(regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, "")))
		}
	})
})

func page(name string) string {
	GinkgoHelper()
	return string(must(os.ReadFile(repo.Path("docs", name))))
}

// logLines decodes a log of JSON lines, and returns those with this message.
func logLines(log *env.Log, message string) (found []map[string]any) {
	GinkgoHelper()
	for _, text := range log.Lines() {
		var line map[string]any
		Expect(json.Unmarshal([]byte(text), &line)).To(Succeed(), text)
		if line["msg"] == message {
			found = append(found, line)
		}
	}
	return found
}
