package doctor_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

func setDeploymentStatus(status string) {
	GinkgoHelper()
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: usualName}}
	patch := client.RawPatch(types.MergePatchType, fixture.Must(yaml.YAMLToJSON([]byte("status: "+status))))
	Expect(server.Client.Status().Patch(ctx, deployment, patch)).To(Succeed())
}

func newPod(status string) env.Objects {
	GinkgoHelper()
	return create(`
apiVersion: v1
kind: Pod
metadata: {name: new, labels: {app: %s}}
spec: {containers: [{name: manager, image: any}]}
status: %s`, usualName, status)
}

// withContainer is the status of a pod whose container has these fields.
func withContainer(phase, fields string) string {
	return "{phase: " + phase + ", containerStatuses: [{name: manager, image: 'example.com/capaz:v9', " + fields + "}]}"
}

func ago(age time.Duration) string { return time.Now().Add(-age).UTC().Format(time.RFC3339) }

func unreadySince(age time.Duration) string {
	return "{phase: Pending, conditions: [{type: Ready, status: 'False', lastTransitionTime: '" + ago(age) + "'}]}"
}

func runningAfterOOM(age time.Duration) string {
	return withContainer("Running", "ready: true, state: {running: {}}, "+
		"lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: '"+ago(age)+"'}}")
}

var _ = Describe("A roll-out", func() {
	stuck := func(words ...string) OmegaMatcher {
		return ConsistOf(finding(doctor.Error, "RolloutStuck", usualName, words...))
	}
	BeforeEach(func() {
		deploy(usualName, capazImage, "", "old")
		setDeploymentStatus("{replicas: 2, updatedReplicas: 1}")
	})

	DescribeTable("is stuck while the old pod runs, if the new one", func(status string, words ...string) {
		newPod(status)
		Expect(findings("manager")).To(stuck(append(words, "pod new")...))
	},
		Entry("cannot pull its image",
			withContainer("Pending", "state: {waiting: {reason: ErrImagePull, message: no such host}}"),
			"example.com/capaz:v9: ErrImagePull: no such host", "Push that image"),
		Entry("waits to pull it again", withContainer("Pending", "state: {waiting: {reason: ImagePullBackOff}}"),
			"ImagePullBackOff", "Push that image"),
		Entry("cannot be scheduled", "{phase: Pending, conditions: [{type: PodScheduled, status: 'False', "+
			"reason: Unschedulable, message: 1 Insufficient memory}]}", "Insufficient memory", "Add a node"),
		Entry("lacks a Secret", withContainer("Pending",
			"state: {waiting: {reason: CreateContainerConfigError, message: secret proxy not found}}"),
			"secret proxy not found", "Create the Secret"),
		Entry("waits after a crash", withContainer("Running", "state: {waiting: {reason: CrashLoopBackOff}}, "+
			`lastState: {terminated: {exitCode: 2, message: "first\nunknown flag: --fast\nRun with --help\n"}}`),
			"code 2: unknown flag: --fast", "--previous"),
		Entry("has just crashed", withContainer("Running", "state: {terminated: {exitCode: 1}}"), "code 1"),
		Entry("runs between two crashes",
			withContainer("Running", "state: {running: {}}, lastState: {terminated: {exitCode: 1}}"), "code 1"),
		Entry("runs out of memory", withContainer("Running", "state: {waiting: {reason: CrashLoopBackOff}}, "+
			"lastState: {terminated: {reason: OOMKilled, exitCode: 137}}"), "OOMKilled", "memory limit"),
	)

	It("is stuck if no pod can be created", func() {
		setDeploymentStatus("{replicas: 1, updatedReplicas: 0, conditions: [{type: ReplicaFailure, status: 'True', " +
			"reason: FailedCreate, message: 'pods \"new\" is forbidden: exceeded quota: small'}]}")
		Expect(findings("manager")).To(stuck("cannot be created", "exceeded quota: small", "Pod Security"))
	})

	It("is stuck for the reason in the latest warning, if the pod's status has none", func() {
		const event = `
apiVersion: v1
kind: Event
metadata: {name: %s}
involvedObject: {kind: Pod, namespace: %s, name: new, uid: %s}
type: Warning
reason: %s
message: as kubelet says
lastTimestamp: %q`
		uid := newPod(unreadySince(time.Hour))[0].GetUID()
		create(event, "a", namespace, uid, "FailedMount", ago(time.Minute))
		create(event, "b", namespace, uid, "FailedScheduling", ago(time.Hour))
		create(event, "c", namespace, "of-an-earlier-pod", "Unhealthy", ago(0))
		Expect(findings("manager")).To(stuck("does not get ready: FailedMount: as kubelet says"))
	})

	DescribeTable("has no finding if a pod", func(status func() string) {
		newPod(status())
		Expect(findings("manager")).To(BeEmpty())
	},
		Entry("is starting", func() string { return unreadySince(0) }),
		Entry("ran out of memory long ago", func() string { return runningAfterOOM(time.Hour) }),
		Entry("was evicted", func() string { return withContainer("Failed", "state: {terminated: {exitCode: 137}}") }),
	)

	It("is not blamed once it is complete", func() {
		setDeploymentStatus("{replicas: 2, updatedReplicas: 2}")
		newPod(runningAfterOOM(time.Minute))
		Expect(findings("manager")).To(ConsistOf(finding(doctor.Warning, "PodFailing", usualName, "memory limit")))
	})
})
