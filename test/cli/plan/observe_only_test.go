package plan_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/inprocess"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func observeSpecs() {
	cases := map[string]recording.Case{}
	names := slices.Concat(recording.All, recording.WithASO)
	var observer env.User

	BeforeAll(func() {
		crds := fixture.CAPZCRDs()
		Eventually(func() (env.Objects, error) {
			return suite.Objects(ctx, metav1.NamespaceAll, "AzureClusterIdentity")
		}).Should(BeEmpty())
		suite.StopControllers()
		Expect(suite.InstallCRDs(ctx, crds, recording.ASOCRDs())).To(Succeed())
		observer = installObserver()
		for _, name := range names {
			cases[name] = recording.Of(name).In(name, string(uuid.NewUUID()))
			Expect(cases[name].Load(ctx, suite.Stack)).To(Succeed())
		}
		for _, name := range recording.WithASO {
			Expect(recording.Create(ctx, suite.Server, cases[name].ASOObjects)).To(Succeed())
		}
		By("having an identity choose its namespaces by their labels")
		suite.In("typed", "", "typed").Patch(cases["typed"].Stored("AzureClusterIdentity")[0].DeepCopy(),
			"spec: {allowedNamespaces: {selector: {matchLabels: {kubernetes.io/metadata.name: typed}}}}")
	})

	It("finds nothing to write to what CAPZ has built, tries no write, and comes to rest", func() {
		options := suite.Options
		options.DryRun = &dryrun.Reports{Namespaces: names}
		// The proxy in front of these controllers records every write that they try.
		m := fixture.Must(inprocess.Start(observer, suite.Azure, options))
		defer func() { Expect(m.Stop()).To(Succeed()) }()

		var result dryrun.Result
		Eventually(func() (complete bool) {
			result, complete = options.DryRun.Result(ctx)
			return complete
		}).Should(BeTrue())
		result.Print(GinkgoWriter)
		Expect(len(result.Objects)).To(BeNumerically(">", 3*len(cases)))
		Expect(predicted(azureChanges(result))).To(BeEmpty())
		Expect(result.Gaps).To(BeEmpty())
		Expect(result.Objects).NotTo(ContainElement(HaveField("Halts", Not(BeEmpty()))))

		last := -1
		Eventually(func() bool {
			was := last
			last = len(suite.Azure.Requests(cases["standard"].Subscription)) +
				len(suite.Azure.Requests(cases[recording.ASOCase].Subscription))
			return last == was
		}).WithPolling(fixture.Pace.Lag()).Should(BeTrue(), "it keeps reading what matches")
		Expect(m.Proxy.Requests(func(r faultproxy.Request) bool {
			return !slices.Contains([]string{"get", "list", "watch", "discover"}, r.Verb)
		})).To(BeEmpty())
		for _, c := range cases {
			Expect(suite.Azure.Requests(c.Subscription)).To(HaveEach(HaveField("Method", http.MethodGet)))
		}
		Expect(m.Errors()).To(BeEmpty())
		Expect(stack.Markers(m.Log.String())).To(BeEmpty())
	})

	It("signs in as a workload identity once that trusts the observer's own account", func() {
		const clientID, token = "77777777-2222-3333-4444-555555555555", "token-of-the-observer"
		c := cases["typedguest"]
		s := suite.In(c.Namespace, c.Subscription, c.Name)
		s.Patch(c.Stored("AzureClusterIdentity")[0].DeepCopy(),
			"spec: {type: WorkloadIdentity, clientID: %s, clientSecret: null}", clientID)
		principal := azuresim.Principal{ClientID: clientID, FederatedTokens: []string{stack.FederatedToken}}
		s.Azure.SetPrincipal(principal)

		options := suite.Options
		options.DryRun = &dryrun.Reports{Namespaces: []string{c.Namespace}}
		options.FederatedTokenFile = filepath.Join(GinkgoT().TempDir(), "token")
		Expect(os.WriteFile(options.FederatedTokenFile, []byte(token), 0o600)).To(Succeed())
		m := fixture.Must(inprocess.Start(observer, suite.Azure, options))
		defer func() { Expect(m.Stop()).To(Succeed()) }()
		halts := func() (all []dryrun.Halt) {
			result, _ := options.DryRun.Result(ctx)
			for _, report := range result.Objects {
				all = append(all, report.Halts...)
			}
			return all
		}
		Eventually(halts).
			Should(ContainElement(HaveField("Message", ContainSubstring("No matching federated identity"))))

		principal.FederatedTokens = []string{stack.FederatedToken, token}
		s.Azure.SetPrincipal(principal)
		Eventually(halts).Should(BeEmpty())
	})

	It("is what capaz plan shows too, while CAPZ keeps writing", func() {
		c := cases["minimal"]
		busy := env.StartLoop(20*time.Millisecond, func(ctx context.Context) error {
			touch := fmt.Appendf(nil,
				`{"metadata": {"annotations": {"example.com/touched": "%d"}}}`, time.Now().UnixNano())
			return suite.Client.Patch(ctx, c.Stored("AzureCluster")[0].DeepCopy(),
				client.RawPatch(types.MergePatchType, touch))
		})
		defer busy.Stop()
		result := run(as(reader, tool.Call{}), "-n", c.Namespace, "--timeout=1m")
		Expect(result.Stdout).To(MatchRegexp(`^Objects with changes: 0. Halted: 0. Left as found: 0. Matching: [1-9]`))
		Expect(result.Code).To(BeZero())
	})

	It("tells what it would write from what it would leave, in its log, on its endpoint and in gauges", func() {
		c := cases["standard"]
		s := suite.In(c.Namespace, c.Subscription, c.Name)
		Expect(s.Azure.Update(s.ID(azuresim.SecurityGroups, "standard-controlplane-nsg"), func(r azuresim.Resource) {
			r.Set("properties.securityRules.allow_ssh.properties.sourceAddressPrefix", "203.0.113.0/24")
			r.SetTag("Name", "renamed")
		})).To(Succeed())
		table := s.Azure.List(s.Group(), azuresim.RouteTables)[0].ID()
		Expect(s.Azure.DetachAndDelete(table)).To(Succeed())

		m := fixture.Must(s.StartManagerAs(ctx, observer, nil, "--observe-only", "--leader-elect",
			"--namespace="+s.Namespace,
			"--insecure-diagnostics=false", "--reconciler-requeue=600ms"))
		base := strings.Replace(strings.TrimSuffix(m.MetricsURL(), "/metrics"), "http:", "https:", 1)
		token := tokenFor(s, "/preview", "/metrics")
		changes := func() ([]converge.Change, error) {
			body, err := fetch(base+"/preview", token)
			if err != nil {
				return nil, err
			}
			Expect(stack.Markers(body)).To(BeEmpty())
			return azureChanges(decoded[dryrun.Result](body)), nil
		}
		Eventually(changes).Should(And(
			ContainElement(And(HaveField("Effect", converge.Create), HaveField("ID", BeEquivalentTo(table)))),
			ContainElement(And(HaveField("Effect", converge.Leave),
				HaveField("Fields",
					ConsistOf(diff.Field{Path: "tags.Name", From: "renamed", To: "standard-controlplane-nsg"})))),
		))
		Expect(fetch(base+"/preview", token)).To(ContainSubstring("the default rule allow_ssh"))
		Expect(fetch(base+"/metrics", token)).To(And(
			ContainSubstring(`capaz_preview_objects{kind="AzureCluster",state="changes"} 1`),
			ContainSubstring(`capaz_preview_changes{effect="create",kind="AzureCluster",target="azure"} 1`),
			ContainSubstring("\ncapaz_preview_gaps "),
		))
		Expect(fetch(base+"/preview", "")).Error().To(MatchError(ContainSubstring("401")))
		Expect(fetch(m.ProbeURL("/preview"), token)).Error().To(MatchError(ContainSubstring("404")))

		By("logging a report once, however often the other manager writes the object")
		cluster := c.Stored("AzureCluster")[0].DeepCopy()
		reads := len(s.Azure.Requests(table))
		for i := range 5 {
			s.Annotate(cluster, "example.com/touched", fmt.Sprint(i))
		}
		Eventually(func() int { return len(s.Azure.Requests(table)) }).Should(BeNumerically(">", reads+1))
		Expect(strings.Count(m.Log.String(), "+ create route table")).To(Equal(1))

		By("showing what a deletion would take")
		s.Remove(c.Stored("AzureMachine")[0].DeepCopy())
		Eventually(changes).Should(ContainElement(And(HaveField("Effect", converge.Delete),
			HaveField("Type", BeEquivalentTo(azuresim.VirtualMachines)))))
		expected := predicted(fixture.Must(changes()))

		Expect(m.Stop()).To(Succeed())
		Expect(m.Errors()).To(BeEmpty())
		Expect(m.Log.String()).NotTo(Or(ContainSubstring("a preview sends no"), ContainSubstring("Azure write")))
		Expect(s.Leaks(ctx)).To(BeEmpty())
		Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())

		By("doing just that once it takes over")
		suite.Options.Namespace = s.Namespace
		suite.StartControllers()
		var made []string
		writes := written(s)
		Eventually(func() []string {
			made = append(made, writes()...)
			return made
		}).Should(ContainElements(expected))
		s.Settle()
		Expect(append(made, writes()...)).To(ConsistOf(expected))
	})
}

// installObserver returns the account of the overlay's Deployment, with the overlay's roles and no others.
func installObserver() env.User {
	GinkgoHelper()
	overlay := fixture.Must(env.Kustomize(ctx, "overlays/observe-only"))
	Expect(suite.Apply(ctx, overlay...)).To(Succeed())
	pod := azuresim.Resource(overlay.OfKind("Deployment")[0].Object)
	account := pod.Text("spec.template.spec.serviceAccountName")
	Expect(account).To(Equal(overlay.OfKind("ServiceAccount")[0].GetName()))
	for _, rule := range azuresim.Resource(overlay.OfKind("ClusterRole")[0].Object).Items("rules") {
		if !strings.HasSuffix(rule.Text("resources.0"), "reviews") {
			Expect(rule["verbs"]).To(HaveEach(BeElementOf("get", "list", "watch")))
		}
	}
	return fixture.Must(suite.NewUser(ctx, "system:serviceaccount:"+stack.Namespace+":"+account))
}

func tokenFor(s *fixture.Fixture, paths ...string) string {
	GinkgoHelper()
	account := fixture.Create(s, &corev1.ServiceAccount{ObjectMeta: s.Named("viewer")})
	request := &authenticationv1.TokenRequest{}
	fixture.Must(s.Grant(ctx, "system:serviceaccount:"+s.Namespace+":viewer",
		env.Role{Rules: []rbacv1.PolicyRule{{NonResourceURLs: paths, Verbs: []string{"get"}}}}))
	Expect(s.Client.SubResource("token").Create(ctx, account, request)).To(Succeed())
	return request.Status.Token
}

// fetch does not verify the manager's certificate, which it makes for itself.
func fetch(url, token string) (string, error) {
	request := fixture.Must(http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody))
	request.Header.Set("Authorization", "Bearer "+token)
	c := http.Client{
		Timeout:   time.Minute,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
	}
	response, err := c.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}
