package chart_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// withoutCRDs is for the specs that do not look at them, since they take most of the time.
const withoutCRDs = "--set=installCRDs=false"

func renderValues(text string) env.Objects {
	GinkgoHelper()
	return render(chart, withoutCRDs, values(text))
}

func readChartFile(name string) (fields map[string]any) {
	GinkgoHelper()
	Expect(yaml.Unmarshal(must(os.ReadFile(filepath.Join(chart, name))), &fields)).To(Succeed())
	return fields
}

var _ = Describe("The values", func() {
	It("pass helm lint", func() {
		Expect(helm("lint", "--strict", chart, "--set=replicas=2,monitoring.enabled=true")).
			To(ContainSubstring("0 chart(s) failed"))
	})

	It("have a schema that knows the manager's feature gates", func() {
		gates := map[string]any{}
		for gate := range reflect.TypeFor[features.Gates]().Fields() {
			gates[gate.Name] = map[string]any{"type": "boolean"}
		}
		Expect(jsondoc.Get(readChartFile("values.schema.json"), "properties.featureGates.properties")).To(Equal(gates))
	})

	It("set the manager's flags, of which the user's own come last", func() {
		manager := managerIn(renderValues(`
aks: false
featureGates: {EdgeZone: true, MachinePool: false}
watchNamespace: team-a
extraArgs: ["--watch-filter=a: b #c", --leader-elect=false, -v=2]`))
		Expect(manager.FeatureGates().Gates()).To(Equal(features.Gates{EdgeZone: true}))
		Expect(manager.Flag("namespace")).To(Equal("team-a"))
		Expect(manager.Flag("watch-filter")).To(Equal("a: b #c"))
		Expect(manager.Enabled("leader-elect")).To(BeFalse())
	})

	DescribeTable("set a proxy and trust its authority", func(noProxy string) {
		manager := managerIn(renderValues(
			"proxy: {httpsProxy: 'http://[fd00::1]:3128', caConfigMap: company-ca, noProxy: " + noProxy + "}"))
		mount := corev1.VolumeMount{Name: "proxy-ca", MountPath: "/etc/capaz/proxy-ca", ReadOnly: true}
		Expect(manager.Container().Env).To(ContainElements(
			corev1.EnvVar{Name: "HTTPS_PROXY", Value: "http://[fd00::1]:3128"},
			corev1.EnvVar{Name: "NO_PROXY", Value: "*.example.com,10.0.0.0/8"},
			corev1.EnvVar{Name: "SSL_CERT_DIR", Value: "/etc/ssl/certs:" + mount.MountPath},
		))
		Expect(manager.Container().VolumeMounts).To(ContainElement(mount))
		Expect(manager.Spec.Template.Spec.Volumes).To(HaveExactElements(
			HaveField("Name", "azure-identity-token"),
			And(HaveField("Name", mount.Name), HaveField("ConfigMap.Name", "company-ca")),
		))
	},
		Entry("with a list of exceptions", "['*.example.com', 10.0.0.0/8]"),
		Entry("with exceptions between commas", "'*.example.com, 10.0.0.0/8,'"),
	)

	It("set each variable once, since server-side apply refuses a second", func() {
		const subscription = "11111111-2222-3333-4444-555555555555"
		Expect(managerIn(renderValues(`
subscriptionID: ` + subscription + `
proxy: {httpsProxy: proxy.example.com:3128}
extraEnv:
- {name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: url}}}
- {name: GOGC, value: "50"}`)).Container().Env).To(HaveExactElements(
			HaveField("Name", "POD_NAMESPACE"),
			corev1.EnvVar{Name: "AZURE_SUBSCRIPTION_ID", Value: subscription},
			And(HaveField("Name", "HTTPS_PROXY"), HaveField("ValueFrom.SecretKeyRef.Key", "url")),
			corev1.EnvVar{Name: "GOGC", Value: "50"},
		))
	})

	It("shape the pod, and keep what it needs", func() {
		manager := managerIn(renderValues(`
replicas: 3
image: {pullPolicy: Always, pullSecrets: [first, {name: second}]}
resources: {requests: {cpu: 0.5}, limits: {memory: 256Mi}}
nodeSelector: {pool: system}
affinity: {nodeAffinity: {}}
tolerations: [{key: dedicated, operator: Exists}]
topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
priorityClassName: critical
podLabels: {team: "007"}
podAnnotations: {note: "{{ .Release.Name }} in capz-system"}
podSecurityContext: {runAsUser: 1000680000}
extraVolumes: [{name: files, secret: {secretName: files}}]
extraVolumeMounts: [{name: files, mountPath: /files}]`))
		Expect(manager.Spec.Replicas).To(HaveValue(BeEquivalentTo(3)))
		Expect(manager.Spec.Selector.MatchLabels).To(HaveLen(2))
		Expect(manager.Spec.Template).To(And(
			HaveField("Labels", And(HaveLen(4), HaveKeyWithValue("team", "007"))),
			HaveField("Annotations", HaveKeyWithValue("note", "{{ .Release.Name }} in capz-system")),
		))
		Expect(manager.Spec.Template.Spec).To(And(
			HaveField("ImagePullSecrets", []corev1.LocalObjectReference{{Name: "first"}, {Name: "second"}}),
			HaveField("NodeSelector", HaveKeyWithValue("pool", "system")),
			HaveField("Affinity.NodeAffinity", Not(BeNil())),
			HaveField("Tolerations", And(HaveLen(3), ContainElement(HaveField("Key", "dedicated")))),
			HaveField("TopologySpreadConstraints", ConsistOf(HaveField("TopologyKey", "zone"))),
			HaveField("PriorityClassName", "critical"),
			HaveField("SecurityContext", &corev1.PodSecurityContext{RunAsUser: new(int64(1000680000))}),
			HaveField("Volumes", HaveLen(2)),
		))
		container := manager.Container()
		Expect(container.ImagePullPolicy).To(Equal(corev1.PullAlways))
		Expect(container.VolumeMounts).To(HaveLen(2))
		Expect(yaml.Marshal(container.Resources)).
			To(MatchYAML("{requests: {cpu: 500m, memory: 64Mi}, limits: {memory: 256Mi}}"))
	})

	DescribeTable("give no disruption budget to", func(replicas string) {
		objects := renderValues("replicas: " + replicas)
		Expect(yaml.Marshal(managerIn(objects).Spec.Replicas)).To(MatchYAML(replicas))
		Expect(objects.OfKind("PodDisruptionBudget")).To(BeEmpty())
	},
		Entry("no replica", "0"),
		Entry("one replica", "1"),
	)

	It("label what Prometheus selects, and can leave out the alerts", func() {
		objects := renderValues("monitoring: {enabled: true, alerts: false, labels: {release: stack}}")
		Expect(objects.OfKind("PodMonitor")).
			To(ConsistOf(HaveField("GetLabels()", HaveKeyWithValue("release", "stack"))))
		Expect(objects.OfKind("PrometheusRule")).To(BeEmpty())
	})

	It("may be left blank, but for those that choose the CRDs", func() {
		var blanks []string
		for name := range readChartFile("values.yaml") {
			if name != "aks" && name != "contract" && name != "installCRDs" {
				blanks = append(blanks, name+":")
			}
		}
		Expect(renderValues(strings.Join(blanks, "\n"))).To(BeComparableTo(renderValues("")))
	})

	It("work in a namespace whose name is a number", func() {
		Expect(managerIn(render(chart, "--namespace=2026", "--set=namespaced=true")).Namespace).To(Equal("2026"))
	})

	DescribeTable("are refused", func(text string, words ...string) {
		_, err := template(chart, withoutCRDs, values(text))
		for _, word := range words {
			Expect(err).To(MatchError(ContainSubstring(word)))
		}
	},
		Entry("with unknown names, all at once",
			"{replicaCount: 2, proxy: {httpProxy: a}, resources: {limit: {}}, monitoring: {enable: true}}",
			"replicaCount", "httpProxy", "limit", "enable", "not allowed"),
		Entry("with a misspelt gate", "featureGates: {Edgezone: true}", "featureGates", "Edgezone"),
		Entry("with the gates in a string", "featureGates: EdgeZone=true", "featureGates", "object"),
		Entry("with malformed ones, all at once",
			"{aks: 'no', replicas: -1, contract: v1, image: {digest: abc}, extraArgs: ['--sync-period 5m']}",
			"aks", "replicas", "v1beta2", "sha256", "extraArgs"),
		Entry("without a choice of kinds", "aks:", "aks"),
		Entry("with a tag that is a number", "image: {tag: 1.10}", "image.tag", "quotes"),
		Entry("with a tag in the repository", "image: {repository: 'example.com:5000/capaz:v2'}", "in image.tag"),
		Entry("with a list of namespaces", "watchNamespace: [a, b]", "one namespace or all", "namespaced=true"),
		Entry("with namespaces between commas", "watchNamespace: a,b", "one namespace or all"),
		Entry("with a namespace out of reach", "{namespaced: true, watchNamespace: a}", "rights only in capz-system"),
		Entry("with monitoring for one namespace", "{namespaced: true, monitoring: {enabled: true}}", "cluster-wide"),
		Entry("with the inline API and no AKS", "{aks: false, featureGates: {ASOAPI: true}}", "featureGates.ASOAPI"),
		Entry("with a label of the selector", "podLabels: {control-plane: mine}", "podLabels has control-plane"),
	)
})
