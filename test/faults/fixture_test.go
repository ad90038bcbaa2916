package faults_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/virtual"
)

const (
	clusterName  = "demo"
	subscription = azuresim.SubscriptionID
	pace         = backoff.DefaultPace
	syncPeriod   = virtual.DefaultSyncPeriod
	// patience is how much virtual time a cluster gets to come to rest.
	patience = 6 * time.Hour
	// noWait is a duration of operations that needs the fewest reconciles.
	noWait = time.Nanosecond
)

var ctx = context.Background()

// virtualFixture is a fixture with a management cluster, an Azure and a clock of its own.
type virtualFixture struct {
	*fixture.Fixture
	virtual *virtual.Stack
	pools   []*fixture.Pool
	// checked is the resource version at which each object was last checked, by UID.
	checked map[string]string
}

func newFixture(options azuresim.Options) *virtualFixture {
	GinkgoHelper()
	options.OperationDuration = cmp.Or(options.OperationDuration, 3*time.Second)
	options.RetryAfterScale = 1
	options.Observe = audit.Observe
	s := virtual.New(options, manager.Options{Features: features.Gates{MachinePool: true, ASOAPI: true}})
	f := &virtualFixture{
		Fixture: fixture.Over(s.Client, s.Azure).In("default", subscription, clusterName),
		virtual: s,
		checked: map[string]string{},
	}
	s.AfterReconcile = f.checkReconcile
	s.Every(clusterAPIInterval, f.playClusterAPI)
	f.CreateSecrets()
	f.CreateIdentity()
	return f
}

// checkReconcile checks what must hold after every reconcile.
func (f *virtualFixture) checkReconcile(obj *unstructured.Unstructured, result reconcile.Result) {
	if result.RequeueAfter > backoff.Longest {
		Expect(isReady(obj)).To(BeTrue(), "%s is requeued only after %v", stack.Name(obj), result.RequeueAfter)
	}
	if uid := string(obj.GetUID()); f.checked[uid] != obj.GetResourceVersion() {
		f.checked[uid] = obj.GetResourceVersion()
		fixture.ExpectSoundConditions(obj)
		Expect(stack.Markers(fmt.Sprint(obj.GetAnnotations(), obj.Object["status"]))).To(BeEmpty())
	}
}

// checkOutput fails on a secret in a log line or an event, and on any error that the test did not inject.
func (f *virtualFixture) checkOutput() {
	GinkgoHelper()
	Expect(stack.Markers(fmt.Sprint(f.virtual.Log(), fixture.Must(f.Events())))).To(BeEmpty())
	injected := func(line string) bool { return strings.Contains(line, errKubernetesDown.Error()) }
	Expect(slices.DeleteFunc(f.virtual.Errors(), injected)).To(BeEmpty())
}

func (f *virtualFixture) runFor(d time.Duration) {
	GinkgoHelper()
	f.virtual.RunFor(d)
	f.checkOutput()
}

// settle runs until every object is ready or gone.
func (f *virtualFixture) settle() {
	GinkgoHelper()
	settled := f.virtual.RunUntil(patience, f.settled)
	f.checkOutput()
	if !settled {
		Fail("the cluster never came to rest:\n" + f.String())
	}
}

func (f *virtualFixture) settled() bool {
	unsettled := func(obj *unstructured.Unstructured) bool {
		return obj.GetDeletionTimestamp() != nil || isInfrastructure(obj) && !isReady(obj)
	}
	return f.virtual.Idle(pace.Lag()) && !slices.ContainsFunc(f.virtual.Objects(), unsettled)
}

// infrastructure lists the objects that stand for something in Azure.
func (f *virtualFixture) infrastructure() []*unstructured.Unstructured {
	return slices.DeleteFunc(f.virtual.Objects(), func(obj *unstructured.Unstructured) bool {
		return !isInfrastructure(obj)
	})
}

func isInfrastructure(obj *unstructured.Unstructured) bool {
	return obj.GetAPIVersion() == infrav1.GroupVersion.String() && obj.GetKind() != "AzureClusterIdentity"
}

func isReady(obj *unstructured.Unstructured) bool {
	ready := conditionOf(obj, infrav1.ReadyCondition)
	return ready["status"] == "True" && ready["observedGeneration"] == obj.GetGeneration()
}

// conditionOf returns nil if the object has no such condition.
func conditionOf(obj *unstructured.Unstructured, conditionType string) map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", "conditions")
	conditions, _ := field.([]any)
	for _, item := range conditions {
		if condition, _ := item.(map[string]any); condition["type"] == conditionType {
			return condition
		}
	}
	return nil
}

// records are the record annotations, by kind and name.
func (f *virtualFixture) records() map[string]string {
	records := map[string]string{}
	for _, obj := range f.infrastructure() {
		records[stack.Name(obj)] = obj.GetAnnotations()[infrav1.RecordAnnotation]
	}
	return records
}

// edit reads an object again, lets change alter it, and stores the result.
func (f *virtualFixture) edit(obj client.Object, change func()) {
	GinkgoHelper()
	before, _ := fixture.Fresh(f.Fixture, obj).DeepCopyObject().(client.Object)
	change()
	Expect(f.Client.Patch(ctx, obj, client.MergeFrom(before))).To(Succeed())
}

// String describes the objects, the last writes and Azure, for the message of a failure.
func (f *virtualFixture) String() string {
	var text strings.Builder
	text.WriteString(stack.Tree(f.virtual.Objects()))
	writes := f.Azure.Writes("")
	for _, write := range writes[max(0, len(writes)-25):] {
		fmt.Fprintln(&text, write.Time.Format(time.TimeOnly), write)
	}
	return text.String() + f.Azure.Tree("")
}

// requests are those to Azure that fit.
func (f *virtualFixture) requests(m azuresim.Match) azuresim.Log {
	return f.Azure.Requests("").Matching(m)
}
