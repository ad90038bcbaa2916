package doctor_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/process"
)

// relay answers for a pod's port, as the API server's proxy would.
func relay(podAndPort string, answer http.HandlerFunc) {
	proxy.Inject(func(r faultproxy.Request) bool { return r.Subresource == "proxy" && r.Name == podAndPort },
		faultproxy.Answer(answer))
}

func from(m *process.Manager) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, path, _ := strings.Cut(r.URL.Path, "/proxy")
		body, err := env.Get(r.Context(), m.ProbeURL(path))
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

// startManager starts one for the spec's namespace. No spec gives it a Cluster's objects, so it has no work in Azure.
func startManager(user env.User, flags ...string) *process.Manager {
	GinkgoHelper()
	nowhere := "HTTPS_PROXY=http://" + fixture.Must(env.FreeAddress(ctx)).String()
	m := fixture.Must(process.Start(ctx, user, []string{nowhere}, append(flags, "--namespace="+namespace)...))
	DeferCleanup(func() { m.Kill() })
	return m
}

func managers(user env.User, code int, args ...string) []doctor.Manager {
	GinkgoHelper()
	var versions struct{ Managers []doctor.Manager }
	result := runAs(user, append([]string{"version", "-o", "json"}, args...)...)
	Expect(result.Code).To(Equal(code))
	Expect(json.Unmarshal([]byte(result.Stdout), &versions)).To(Succeed())
	return versions.Managers
}

func is(product, version, source string) OmegaMatcher {
	return And(HaveField("Product", BeEquivalentTo(product)), HaveField("Version", version),
		HaveField("VersionFrom", source))
}

var _ = Describe("A running manager", func() {
	It("is found in any namespace, and the leader is asked", func() {
		elect := process.Electing(namespace)
		// To later specs, the lease of a killed manager would be that of one at work.
		DeferCleanup(func() error {
			return server.Client.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(namespace))
		})
		leader := startManager(server.User, elect...)
		Eventually(leader.Status).WithContext(ctx).Should(HaveField("Leading", true))
		standby := startManager(server.User, elect...)
		version := fixture.Must(leader.Status(ctx)).Version

		deploy(usualName, digest, "--leader-elect, '--health-addr=:9555'", "a", "b")
		relay("a:9555", from(standby))
		relay("b:9555", from(leader))
		Expect(managers(admin, 0)).
			To(ConsistOf(And(is("capaz", version, "status"), HaveField("Pod", "b"), HaveField("Namespace", namespace))))
		Expect(run("version").Stdout).To(HaveSuffix("Manager: capaz %s, in %s/%s\n", version, namespace, usualName))

		By("asking it directly, with no cluster")
		withPassword := strings.Replace(leader.ProbeURL(""), "//", "//me:"+planted+"@", 1)
		for _, address := range []string{leader.ProbeURL("/statusz"), withPassword} {
			Expect(managers(env.User{}, 0, "--manager-url", address)).To(ConsistOf(is("capaz", version, "status")))
		}
		Expect(runAs(env.User{}, "version", "--manager-url", withPassword+"/other").Code).To(Equal(1))

		By("telling that a standby is not enough")
		relay("b:9555", from(standby))
		Expect(findings("manager")).To(ConsistOf(finding(doctor.Error, "NotLeading", usualName, "the lease names")))
	})

	It("tells why it cannot take the lease", func() {
		m := startManager(fixture.Must(server.NewUser(ctx, "no-lease")), process.Electing(namespace)...)
		deploy(usualName, digest, "--leader-elect", "a")
		relay("a:9440", from(m))

		Eventually(findings).WithArguments("manager").Should(ConsistOf(
			finding(doctor.Error, "NotLeading", usualName, `cannot get resource "leases"`, "use RBAC")))
	})

	It("has nothing found in a healthy installation, and tells of what it cannot read and cannot use", func() {
		all := []string{"*"}
		name := "system:serviceaccount:" + namespace + ":account"
		account := fixture.Must(server.NewUser(ctx, name, env.Role{Namespace: namespace, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"events", "secrets", "configmaps"}, Verbs: all},
			{APIGroups: []string{"coordination.k8s.io", "infrastructure.cluster.x-k8s.io"}, Resources: all, Verbs: all},
		}}))
		const gates = "--feature-gates=MachinePool=false,ASOAPI=false"
		m := startManager(account, gates)
		deploy("capi-provider", digest, "'--namespace=$(MY_NAMESPACE)', --leader-elect=true, '"+gates+"'", "hosted")
		relay("hosted:9440", from(m))
		create(servicePrincipal, "azure", "{}")

		state := func() (gate.State, error) {
			status, err := m.Status(ctx)
			return status.Kind("clusters.cluster.x-k8s.io").State, err
		}
		Eventually(state).Should(Equal(gate.Degraded))
		Eventually(func() []doctor.Finding { return examineAs(admin, "-n", namespace).Findings }).
			Should(ContainElements(
				finding(doctor.Error, "Forbidden", "capi-provider", "clusters.cluster.x-k8s.io", "Grant the manager"),
				finding(doctor.Error, "PermissionMissing", "account",
					"get, list, watch clusters.cluster.x-k8s.io in namespace "+namespace),
				finding(doctor.Error, "CredentialNotFound", "azure", "create it with the key clientSecret"),
			))

		fixture.Must(server.Grant(ctx, name, env.Role{
			Namespace: namespace,
			Rules:     []rbacv1.PolicyRule{{APIGroups: []string{"cluster.x-k8s.io"}, Resources: all, Verbs: all}},
		}))
		create(secret, "azure", "")
		Eventually(func() []doctor.Finding { return examineAs(admin, "-n", namespace).Findings }).Should(BeEmpty())
		result := run("doctor", "-n", namespace)
		Expect(result.Code).To(BeZero())
		Expect(result.Stdout).To(And(
			MatchRegexp(`\nAzureCluster +v1beta1 +azurecluster\n`), MatchRegexp(`\nAzureMachinePool +v1beta1 +-\n`),
			MatchRegexp(`\nAzureManagedCluster +no +-\n`),
			HaveSuffix("0 errors, 0 warnings, 0 for information; 0 checks skipped.\n")))

		report := examineAs(admin, "-n", namespace, "--manager-url", m.ProbeURL(""))
		Expect(report.Kinds).To(ContainElement(HaveField("Controllers", ContainElement("azurecluster"))))
		Expect(report.Findings).To(ConsistOf(finding(doctor.Info, "AccountUnknown", m.ProbeURL("/statusz"))))
	})
})

var _ = Describe("A manager that gives no status", func() {
	It("is CAPZ if its probe port lacks the path, and only the lease's holder counts", func() {
		deploy("capi-provider", digest, "--leader-elect, '--feature-gates=ASOAPI=false'", "new", "old")
		create("apiVersion: coordination.k8s.io/v1\nkind: Lease\nmetadata: {name: " +
			"controller-leader-election-capz}\nspec: {holderIdentity: old_1234}")
		relay("old:9440", http.NotFound)
		Expect(managers(admin, 3)).
			To(ConsistOf(And(is("CAPZ", "", ""), HaveField("Pod", "old"), HaveField("Problem", ""))))
		Expect(findings("manager")).To(ConsistOf(finding(doctor.Info, "CAPZRunning", "capi-provider", "HyperShift")))
	})

	DescribeTable("is judged by its image where the API server does not relay", func(image, product, version string) {
		deploy(usualName, image, "", "a")
		Expect(managers(admin, 0)).
			To(ConsistOf(And(is(product, version, "image"), HaveField("Problem", ContainSubstring("asking pod a")))))
	},
		Entry(nil, capazImage, "capaz", "v2.3.4"),
		Entry(nil, "example.com:5000/mirror/azure:v2.1.0@sha256:0123", "capaz", "v2.1.0"),
		Entry(nil, capzImage, "CAPZ", "v1.26.0"),
		Entry(nil, "example.com/own:latest", "", "latest"),
	)

	It("leaves its controllers unknown", func() {
		deploy(usualName, capazImage, "", "a")
		Expect(examineAs(admin, only("controllers")).Skipped).
			To(ConsistOf(HaveField("Cause", ContainSubstring("asking pod a"))))
	})

	It("is not mistaken for another cloud's, nor for ASO", func() {
		deploy("capi-provider", digest, "'--feature-gates=EKS=false'")
		deploy("azureserviceoperator-controller-manager", "example.com/azureserviceoperator:v2.19.0", "")
		Expect(managers(admin, 3)).To(BeEmpty())
		Expect(findings("manager")).To(ConsistOf(finding(doctor.Error, "NotInstalled", "", "--manager-url")))
	})

	It("has the state of its pod reported", func() {
		deploy(usualName, capazImage, "")
		create(`
apiVersion: v1
kind: Pod
metadata: {name: a, labels: {app: %s}}
spec: {containers: [{name: manager, image: any}]}
status: {phase: Running, containerStatuses: [{name: manager, state: {waiting: {reason: CrashLoopBackOff}}}]}
`, usualName)
		Expect(findings("manager")).To(ConsistOf(finding(doctor.Error, "NotRunning", usualName, "CrashLoopBackOff")))
	})

	Describe("in another namespace", func() {
		// rival deploys one there, and returns to the spec's namespace.
		rival := func(image, args string) {
			own := namespace
			defer func() { namespace = own }()
			namespace = fixture.Must(server.NewNamespace(ctx, "zone"))
			deploy("rival", image, args, "r")
		}
		BeforeEach(func() { deploy(usualName, capazImage, "--leader-elect, '--namespace=$(MY_NAMESPACE)'", "a") })

		DescribeTable("competes with the namespace's own if it handles all", func(image string) {
			rival(image, "--leader-elect")
			Expect(findings("manager")).
				To(ContainElement(finding(doctor.Error, "CompetingManagers", "rival", namespace+"/"+usualName)))
		},
			Entry(nil, capazImage),
			Entry(nil, capzImage),
		)

		It("is left out if it handles only its own", func() {
			rival(capazImage, "--leader-elect, '--namespace=$(MY_NAMESPACE)'")
			Expect(findings("manager")).To(BeEmpty())
			Expect(managers(admin, 0, "-n", namespace)).To(ConsistOf(HaveField("Name", usualName)))
		})

		It("is said to be possible to a user who may not look", func() {
			rival(capazImage, "--leader-elect")
			all := []string{"*"}
			tenant := fixture.Must(server.NewUser(ctx, "owner-of-"+namespace, env.Role{
				Namespace: namespace,
				Rules:     []rbacv1.PolicyRule{{APIGroups: all, Resources: all, Verbs: []string{"list"}}},
			}))
			Expect(examineAs(tenant, "-n", namespace, only("manager")).Findings).
				To(ConsistOf(finding(doctor.Info, "RivalsUnknown", "", "cannot list", "at the cluster scope")))
		})
	})

	It("competes with another for its objects, unless that only observes", func() {
		deploy(usualName, capazImage, "--leader-elect", "a")
		deploy("observer", capazImage, "--observe-only", "b")
		Expect(findings("manager")).To(BeEmpty())
		deploy("second", capazImage, "--namespace, "+namespace, "c")
		Expect(findings("manager")).To(ConsistOf(finding(doctor.Error, "CompetingManagers", "second", usualName)))
	})
})
