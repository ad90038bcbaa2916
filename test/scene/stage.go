// Package scene sets up specs in which capaz's controllers run in process, against a real API
// server and the simulator, and the spec plays Cluster API's part.
//
//	var stage *scene.Stage
//	var _ = BeforeSuite(func() { stage = scene.NewStage(scene.Setup{}) })
//
//	s := stage.NewScene()
//	cluster := s.Cluster("additionalTags: {team: blue}")
//	s.ExpectReady(cluster, s.Worker("demo-0", ""))
package scene

import (
	"cmp"
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/env"
	"github.com/capaz-project/capaz/v2/test/env/stack"
	"github.com/capaz-project/capaz/v2/test/inprocess"
)

// Pace is the controllers' own, unless a Setup says otherwise.
const Pace = outcome.Pace(600 * time.Millisecond)

var ctx = context.Background()

// Setup says how a stage differs from the usual one.
type Setup struct {
	// CRDs replace this project's and Cluster API's at v1beta2.
	CRDs    []env.CRDs
	Azure   azuresim.Options
	Options controller.Options
}

// Stage is an API server, an Azure and the running controllers. Specs share it, and keep apart by Scene.
type Stage struct {
	*stack.Stack
	// Manager is the latest run of the controllers, under the shipped roles.
	Manager *inprocess.Manager
	// Options apply from the next Resume.
	Options controller.Options
}

// Defaults sets Gomega's timeouts for a machine that is short of time. Call it before RunSpecs.
func Defaults() {
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(Pace.Lag())
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
}

// NewStage starts a stage that ends with the calling node.
func NewStage(setup Setup) *Stage {
	GinkgoHelper()
	s := &Stage{Stack: Must(stack.Start(ctx, setup.Azure)), Options: setup.Options}
	DeferCleanup(s.Stop)
	s.Options.Retry = cmp.Or(s.Options.Retry, time.Duration(Pace))
	s.Options.ClusterWorkers, s.Options.MachineWorkers, s.Options.PoolWorkers = 10, 10, 10
	Expect(infrav1.AddToScheme(s.Client.Scheme())).To(Succeed())
	if setup.CRDs == nil {
		setup.CRDs = []env.CRDs{Must(env.OwnCRDs()), ClusterAPI()}
	}
	Expect(s.InstallCRDs(ctx, setup.CRDs...)).To(Succeed())

	s.Resume()
	DeferCleanup(func() {
		defer s.Halt()
		// Each scene ends by deleting its namespace, whatever state the spec left it in.
		Eventually(s.terminating).WithPolling(time.Second).Should(BeEmpty(), "a deletion never ended")
	})
	return s
}

// ClusterAPI are the CRDs of Cluster API that capaz reads.
func ClusterAPI() env.CRDs {
	GinkgoHelper()
	return Must(env.ClusterAPICRDs()).Only("Cluster", "Machine", "MachinePool").Serving("v1beta2")
}

// Halt stops the controllers.
func (s *Stage) Halt() {
	GinkgoHelper()
	Expect(s.Manager.Stop()).To(Succeed())
	Expect(s.Manager.Log.String()).NotTo(Or(ContainSubstring(stack.Planted), ContainSubstring(azuresim.TokenPrefix)))
}

// Resume starts the controllers anew, with nothing remembered.
func (s *Stage) Resume() {
	GinkgoHelper()
	s.Manager = Must(inprocess.Start(s.Account, s.Azure, s.Options))
}

// WhileHalted restarts the controllers, and calls do in between.
func (s *Stage) WhileHalted(do func()) {
	GinkgoHelper()
	s.Halt()
	defer s.Resume()
	do()
}

// terminating lists what is left in the namespaces that are being deleted.
func (s *Stage) terminating() (left []string, err error) {
	var namespaces corev1.NamespaceList
	if err := s.Client.List(ctx, &namespaces); err != nil {
		return nil, err
	}
	for _, namespace := range namespaces.Items {
		if namespace.DeletionTimestamp.IsZero() {
			continue
		}
		objects, err := s.Objects(ctx, namespace.Name)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			left = append(left, namespace.Name+" "+stack.Name(object)+" "+stack.State(object))
		}
	}
	return left, nil
}

// Must fails the spec on an error.
func Must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
