package e2e_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
		alerts := alertsOf(kustomized(ctx, "prometheus"))
		Expect(alerts).To(HaveLen(5))
		for _, alert := range alerts {
			link := "troubleshooting.md#alert-" + strings.ToLower(alert.Name)
			Expect(alert.Annotations).To(HaveKeyWithValue("runbook_url", docs+link))
			Expect(page("monitoring.md")).To(ContainSubstring("(" + link + ")"))
			Expect(page("troubleshooting.md")).To(ContainSubstring("\n## Alert: " + alert.Name + "\n"))
		}
	})

	It("gives the PodMonitor every metric that the alerts and the docs name, and logs each write", func(ctx SpecContext) {
		s := newSiteAt(ctx, bareStack(ctx))
		Expect(s.InstallCapaz(ctx)).To(Succeed())
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		m := must(s.StartManager(ctx, process.Electing(stack.Namespace, "--insecure-diagnostics=false", "--logging-format=json", "--reconciler-requeue=1s")...))
		config := kustomized(ctx, "prometheus")
		scrape := podMonitor(ctx, s.Stack, config, m.MetricsURL())
		have := func(value any, format string, args ...any) OmegaMatcher {
			return HaveKeyWithValue(fmt.Sprintf(format, args...), BeNumerically("==", value))
		}

		By("counting a cluster that is not ready, and a throttled subscription")
		s.Azure.Refuse(azuresim.Match{Type: azuresim.VirtualNetworks, Times: 1}, azuresim.Throttled(time.Second))
		policy := s.Azure.Refuse(azuresim.Match{Type: azuresim.LoadBalancers, Writes: true}, azuresim.DeniedByPolicy())
		Expect(s.Apply(ctx, slices.Concat(s.plainCluster(), s.plainMachine("a", stack.FromSecret), s.plainMachine("b", stack.FromSecret))...)).To(Succeed())
		Eventually(ctx, scrape).Should(And(
			have(0, `capaz_cluster_ready{cluster="plain",cluster_namespace=%q}`, s.namespace),
			have(1, `capaz_objects{kind="AzureCluster",ready="False",reason="DeniedByPolicy"}`),
			have(2, `capaz_objects{kind="AzureMachine",ready="False",reason="WaitingForClusterInfrastructure"}`),
			have(1, `capaz_azure_throttled_total{scope="subscription",subscription=%q}`, s.subscription),
			HaveKeyWithValue(`capaz_oldest_unfinished_seconds{kind="AzureCluster",phase="creation"}`, BeNumerically("~", 0, env.Timeout.Seconds())),
		))

		By("counting every request once all is ready")
		policy.Lift()
		s.expectProvisioned(ctx, 2)
		tag := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"additionalTags":{"team":"a-value"}}}`))
		Expect(s.Client.Patch(ctx, s.plainMachine("b", stack.FromSecret)[0], tag)).To(Succeed())
		Eventually(ctx, m.Log.String).Should(ContainSubstring(`"action":"updating"`))
		Eventually(ctx, func(g Gomega) {
			metrics, err := scrape(ctx)
			g.Expect(err).NotTo(HaveOccurred())
			requests := s.Azure.Requests(s.subscription)
			g.Expect(metrics.sum("capaz_azure_requests_total")).To(BeNumerically("==", len(requests)))
			g.Expect(metrics.sum("capaz_azure_request_duration_seconds_count")).To(BeNumerically("==", len(requests)))
			g.Expect(metrics.sum("capaz_azure_requests_total", `type="operations"`)).To(BeNumerically("==", len(requests.Matching(azuresim.Match{OnlyPolls: true}))))
			g.Expect(metrics.sum("capaz_objects")).To(BeNumerically("==", 4))
			g.Expect(metrics).To(And(
				have(2, `capaz_azure_requests_total{code="201",method="PUT",type=%q}`, azuresim.VirtualMachines),
				have(1, `capaz_azure_requests_total{code="429",method="GET",type=%q}`, azuresim.VirtualNetworks),
				have(policy.Hits(), `capaz_azure_requests_total{code="403",method="PUT",type=%q}`, azuresim.LoadBalancers),
				have(249, `capaz_azure_remaining_requests{limit="subscription-reads",subscription=%q}`, s.subscription),
				have(11, `capaz_azure_remaining_requests{limit="Microsoft.Compute/PutVMResource",subscription=%q}`, s.subscription),
				have(1, `capaz_cluster_ready{cluster="plain",cluster_namespace=%q}`, s.namespace),
				have(2, `capaz_objects{kind="AzureMachine",ready="True",reason="Provisioned"}`),
				have(1, `capaz_controller_state{controller="azuremachine",state="Running"}`),
				have(0, `controller_runtime_reconcile_errors_total{controller="azurecluster"}`),
				Not(HaveKey(HavePrefix("capaz_oldest_unfinished_seconds"))),
			))
		}).Should(Succeed())

		By("logging each write as JSON, with the names of the changed fields")
		var correlationIDs []string
		for _, write := range s.Azure.Writes(s.subscription) {
			correlationIDs = append(correlationIDs, write.CorrelationID)
		}
		writes := func() []map[string]any { return logLines(&m.Log, "Azure write") }
		Eventually(ctx, writes).Should(HaveLen(len(correlationIDs)))
		Expect(writes()).To(HaveEach(And(HaveKeyWithValue("correlationID", BeElementOf(correlationIDs)),
			Or(HaveKey("AzureCluster"), HaveKey("AzureMachine")),
			HaveKey("time"), HaveKey("level"), HaveKey("controller"), HaveKeyWithValue("resource", HavePrefix("/subscriptions/")))))
		Expect(writes()).To(ContainElements(HaveKey("refused"),
			And(HaveKeyWithValue("AzureMachine", HaveKeyWithValue("name", "b")), HaveKeyWithValue("fields", ContainElement(ContainSubstring("tags"))))))
		Expect(m.Log.String()).NotTo(ContainSubstring("a-value"))

		By("showing a deletion that hangs, and a kind that stays ready with an object that does not decode")
		s.Azure.Refuse(azuresim.Match{Type: azuresim.VirtualMachines, Writes: true}, azuresim.Locked())
		Expect(s.Delete(ctx, s.plainMachine("a", stack.FromSecret)[1])).To(Succeed())
		Expect(s.InstallCRDs(ctx, must(env.OwnCRDs()).Only("AzureMachineTemplate").Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
			crd.Spec.Versions[0].Schema = anySchema()
		}))).To(Succeed())
		undecodable := s.parse("apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: AzureMachineTemplate\nmetadata: {name: odd}\nspec: {template: 7}")
		Eventually(ctx, s.Apply).WithArguments(undecodable[0]).Should(Succeed())
		Eventually(ctx, func() []map[string]any { return logLines(&m.Log, "Object does not decode") }).Should(HaveLen(1))
		Eventually(ctx, scrape).Should(And(
			have(1, `capaz_objects{kind="AzureMachine",ready="False",reason="DeletionFailed"}`),
			HaveKey(`capaz_oldest_unfinished_seconds{kind="AzureMachine",phase="deletion"}`),
			have(1, `capaz_kind_state{crd="azuremachinetemplates.infrastructure.cluster.x-k8s.io",reason="Watching",state="Ready"}`),
		))

		metrics := must(scrape(ctx))
		manual, _, _ := strings.Cut(page("monitoring.md"), "## While observing") // test/cli/plan checks those
		documented := sets.New[string]()
		for _, row := range regexp.MustCompile("(?m)^\\| `([a-z]+_[a-z_]+)` \\|([^|]*)\\|").FindAllStringSubmatch(manual, -1) {
			documented.Insert(row[1])
			for _, label := range append(regexp.MustCompile(`[a-z_]+`).FindAllString(row[2], -1), "") {
				Expect(slices.Collect(maps.Keys(metrics))).To(ContainElement(MatchRegexp(`^%s(_count)?\b.*\b%s`, row[1], label)))
			}
		}
		named := slices.Collect(maps.Keys(metrics))
		for _, alert := range alertsOf(config) {
			named = append(named, alert.Expr)
		}
		for _, name := range regexp.MustCompile(`\bcapaz_[a-z_]+`).FindAllString(strings.Join(append(named, manual), " "), -1) {
			Expect(documented).To(HaveKey(regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, "")))
		}
	})
})

func page(name string) string {
	GinkgoHelper()
	return string(must(os.ReadFile(repo.Path("docs", name))))
}

// decodeKind decodes the one object of a kind.
func decodeKind[T any](objects env.Objects, kind string) (decoded T) {
	GinkgoHelper()
	i := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool { return object.GetKind() == kind })
	Expect(i).NotTo(Equal(-1), "no "+kind)
	Expect(json.Unmarshal(must(objects[i].MarshalJSON()), &decoded)).To(Succeed())
	return decoded
}

type alert struct {
	Name        string            `json:"alert"`
	Expr        string            `json:"expr"`
	Annotations map[string]string `json:"annotations"`
}

func alertsOf(config env.Objects) (alerts []alert) {
	GinkgoHelper()
	rule := decodeKind[struct {
		Spec struct{ Groups []struct{ Rules []alert } }
	}](config, "PrometheusRule")
	for _, group := range rule.Spec.Groups {
		alerts = append(alerts, group.Rules...)
	}
	return alerts
}

// samples are the values of a scrape by series, as Prometheus's text format spells them.
type samples map[string]float64

func (s samples) sum(name string, labels ...string) (total float64) {
	for series, value := range s {
		if strings.HasPrefix(series, name+"{") && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(series, label) }) {
			total += value
		}
	}
	return total
}

// podMonitor installs the reader's account, sees that the PodMonitor picks the manager's pods, and
// returns a function that scrapes as the PodMonitor says.
func podMonitor(ctx context.Context, s *stack.Stack, config env.Objects, url string) func(context.Context) (samples, error) {
	GinkgoHelper()
	monitor := decodeKind[struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			Selector            metav1.LabelSelector
			PodMetricsEndpoints []struct {
				Port, Path, Scheme string
				Authorization      struct{ Credentials corev1.SecretKeySelector }
				TLSConfig          struct{ InsecureSkipVerify bool }
			}
		}
	}](config, "PodMonitor")
	endpoint := monitor.Spec.PodMetricsEndpoints[0]
	deployment := decodeKind[struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ Template corev1.PodTemplateSpec }
	}](kustomized(ctx, "manager"), "Deployment")
	pod := deployment.Spec.Template
	Expect(deployment.Metadata.Namespace).To(Equal(monitor.Metadata.Namespace))
	for key, value := range monitor.Spec.Selector.MatchLabels {
		Expect(pod.Labels).To(HaveKeyWithValue(key, value))
	}
	var port corev1.ContainerPort
	Expect(pod.Spec.Containers[0].Ports).To(ContainElement(HaveField("Name", endpoint.Port), &port))
	Expect(pod.Spec.Containers[0].Args).To(ContainElement(fmt.Sprintf("--diagnostics-address=:%d", port.ContainerPort)))

	Expect(s.Apply(ctx, slices.DeleteFunc(slices.Clone(config), func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind().Group == "monitoring.coreos.com"
	})...)).To(Succeed())
	// No controller here fills in the Secret, so ask for a token of the account that it names.
	secret := must(s.Clientset.CoreV1().Secrets(monitor.Metadata.Namespace).Get(ctx, endpoint.Authorization.Credentials.Name, metav1.GetOptions{}))
	Expect(secret.Type).To(Equal(corev1.SecretTypeServiceAccountToken))
	Expect(endpoint.Authorization.Credentials.Key).To(Equal(corev1.ServiceAccountTokenKey))
	token := must(s.Clientset.CoreV1().ServiceAccounts(secret.Namespace).CreateToken(
		ctx, secret.Annotations[corev1.ServiceAccountNameKey], &authenticationv1.TokenRequest{}, metav1.CreateOptions{})).Status.Token

	url = strings.NewReplacer("http:", endpoint.Scheme+":", "/metrics", endpoint.Path).Replace(url)
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: endpoint.TLSConfig.InsecureSkipVerify}}
	DeferCleanup(transport.CloseIdleConnections)
	return func(ctx context.Context) (samples, error) {
		request := must(http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := transport.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("the scrape got %s", response.Status)
		}
		scraped := samples{}
		for _, line := range regexp.MustCompile(`(?m)^([a-z].*) (\S+)$`).FindAllStringSubmatch(string(body), -1) {
			scraped[line[1]] = must(strconv.ParseFloat(line[2], 64))
		}
		return scraped, err
	}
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
