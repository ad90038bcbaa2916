package virtual_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/virtual"
)

func TestVirtual(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The virtual stack")
}

var _ = Describe("A virtual stack", func() {
	var (
		ctx = context.Background()
		s   *virtual.Stack
		f   *fixture.Fixture
	)
	BeforeEach(func() {
		s = virtual.New(azuresim.Options{}, manager.Options{})
		DeferCleanup(s.Stop)
		f = fixture.Over(s.Client, s.Azure).In("default", azuresim.SubscriptionID, "demo")
		f.CreateSecrets()
		f.CreateIdentity()
	})

	It("keeps spec and status apart, and counts only changes of the spec", func() {
		machine := f.Worker("demo-0", "")
		Expect(machine.Status.ObservedGeneration).To(BeEquivalentTo(-1), "the CRD's default")

		f.Patch(machine, "{spec: {vmSize: larger}, status: {ready: true}}")
		Expect(machine.Status.Ready).To(BeFalse())
		f.PatchStatus(machine, "{ready: true}")
		Expect(machine.Status.Ready).To(BeTrue())
		Expect(machine.Generation).To(BeEquivalentTo(2))

		version := machine.ResourceVersion
		f.Patch(machine, "spec: {vmSize: larger}")
		Expect(machine.ResourceVersion).To(Equal(version))
	})

	It("refuses a write that rests on an old version", func() {
		machine := f.Worker("demo-0", "")
		stale := machine.DeepCopy()
		f.Patch(machine, "spec: {vmSize: larger}")
		Expect(s.Client.Update(ctx, stale)).To(MatchError(apierrors.IsConflict, "IsConflict"))
	})

	It("deletes an object with its owner, once its finalizers have gone, and lets it get no new one", func() {
		s.Stop()
		machine := f.Worker("demo-0", "")
		f.Patch(machine, "metadata: {finalizers: [example.com/first]}")
		f.Remove(f.Owner("Machine", "demo-0"))
		s.RunFor(time.Second)
		Expect(fixture.Fresh(f, machine).DeletionTimestamp).NotTo(BeNil())

		machine.Finalizers = append(machine.Finalizers, "example.com/second")
		Expect(s.Client.Update(ctx, machine)).To(MatchError(apierrors.IsInvalid, "IsInvalid"))
		f.Patch(machine, "metadata: {finalizers: null}")
		Expect(s.Client.Get(ctx, client.ObjectKeyFromObject(machine), machine)).
			To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})

	It("lets nothing follow the write that the controllers crash at, and then starts new ones", func() {
		cluster := f.Cluster("")
		var writesAtCrash, writesAtRestart []int
		writes := func() []int { return []int{len(s.Azure.Writes("")), len(s.Writes())} }
		// The security groups are written in parallel with other resources.
		s.Azure.After(azuresim.Match{Type: azuresim.SecurityGroups, Writes: true, Times: 1}, func(azuresim.Request) {
			s.Crash()
			writesAtCrash = writes()
		})
		s.BeforeRestart = func() { writesAtRestart = writes() }

		s.RunFor(5 * time.Minute)

		Expect(writesAtRestart).To(And(HaveLen(2), Equal(writesAtCrash)))
		Expect(f.Condition(cluster, infrav1.ReadyCondition)()).To(fixture.BeTrueCondition())
		Expect(s.Errors()).To(BeEmpty())
	})
})
