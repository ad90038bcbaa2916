package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/workload"
)

// These values are those in the examples.
const (
	namespace    = "default"
	clusterName  = "hello"
	clientSecret = "replace-with-the-client-secret"
	machines     = 3
)

type demo struct {
	*screen
	keep bool

	stack             *stack.Stack
	manager           *process.Manager
	workload          *workload.Cluster
	identity, cluster env.Objects
	progress          progress
}

func (d *demo) run(ctx context.Context) (err error) {
	d.heading("Start an API server with no CRDs, a simulated Azure and bin/manager")
	d.stack, err = stack.Start(ctx, azuresim.Options{
		OperationDuration: time.Second,
		Durations:         map[azuresim.Type]time.Duration{azuresim.VirtualMachines: 3 * time.Second},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.stack.Stop()) }()
	d.stack.Azure.SetPrincipal(azuresim.Principal{ClientID: azuresim.ClientID, Secrets: []string{clientSecret}})
	d.progress = progress{
		screen: d.screen, stack: d.stack, kinds: []string{"Cluster", "Machine", "AzureCluster", "AzureMachine"},
	}

	// This Azure takes seconds where the real one takes minutes, so the manager requeues sooner.
	flags := []string{"--reconciler-requeue=2s"}
	last := d.delete
	if d.keep {
		// Nobody would wait ten minutes for the manager to notice what they did to Azure.
		flags = append(flags, "--sync-period=15s")
		last = d.play
	}
	d.manager, err = d.stack.StartManager(ctx, flags...)
	if err != nil {
		return err
	}
	steps := []func(context.Context) error{
		d.showWaiting, d.installCapaz, d.installClusterAPI, d.create, d.showResult, last,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%w\n\nThe end of the manager's log:\n%s", err, d.manager.Log.Tail(20))
		}
	}
	return nil
}

func (d *demo) showWaiting(ctx context.Context) error {
	d.say("The manager is ready. /statusz says what it is waiting for:")
	return d.showControllers(ctx, func(c gate.ControllerStatus, status gate.Status) bool {
		return status.Kind(c.CRD).State == gate.Absent
	})
}

func (d *demo) installCapaz(ctx context.Context) error {
	d.heading("Install capaz's CRDs while it runs")
	if err := d.stack.InstallCapaz(ctx); err != nil {
		return err
	}
	return d.showControllers(ctx, func(c gate.ControllerStatus, _ gate.Status) bool { return c.State == gate.Running })
}

func (d *demo) installClusterAPI(ctx context.Context) error {
	d.heading("Start Cluster API: core, kubeadm bootstrap and kubeadm control plane")
	if err := d.stack.InstallClusterAPI(ctx); err != nil {
		return err
	}
	err := d.showControllers(ctx, func(c gate.ControllerStatus, _ gate.Status) bool {
		return !slices.Contains(c.Lacks, "clusters.cluster.x-k8s.io") &&
			!slices.Contains(c.Lacks, "machines.cluster.x-k8s.io")
	})
	if err == nil {
		d.say("It is still the same process. A kind that is missing holds nothing else up.")
	}
	return err
}

// showControllers prints the manager's controllers once every one of them has settled.
func (d *demo) showControllers(ctx context.Context, settled func(gate.ControllerStatus, gate.Status) bool) error {
	return d.manager.WaitUntil(ctx, func(ctx context.Context) error {
		status, err := d.manager.Status(ctx)
		if err != nil {
			return err
		}
		var rows [][]string
		for _, c := range status.Controllers {
			if !status.Leading || !settled(c, status) {
				return fmt.Errorf("controller %s is %s: %s", c.Name, c.State, c.Message)
			}
			rows = append(rows, []string{c.Name, string(c.State), describe(c)})
		}
		d.table(rows)
		return nil
	})
}

func describe(c gate.ControllerStatus) string {
	if c.State != gate.Running {
		return "for CRD " + c.CRD
	}
	if len(c.Lacks) == 0 {
		return ""
	}
	plurals := make([]string, len(c.Lacks))
	for i, crd := range c.Lacks {
		plurals[i], _, _ = strings.Cut(crd, ".")
	}
	return "without " + strings.Join(plurals, ", ")
}

func (d *demo) create(ctx context.Context) (err error) {
	d.heading("Apply examples/identity.yaml and examples/cluster.yaml")
	d.identity, err = env.ReadObjects(repo.Path("examples", "identity.yaml"))
	if err != nil {
		return err
	}
	d.cluster, err = env.ReadObjects(repo.Path("examples", "cluster.yaml"))
	if err != nil {
		return err
	}
	d.workload, err = d.stack.StartAllWorkloads(ctx)
	if err != nil {
		return err
	}
	if err := d.stack.Apply(ctx, slices.Concat(d.identity, d.cluster)...); err != nil {
		return err
	}
	return d.follow(ctx, func() error {
		running := d.progress.count("Machine", "Running")
		if running < machines || d.progress.count("AzureMachine", "Ready") < machines {
			return fmt.Errorf("%d of %d machines are running", running, machines)
		}
		return nil
	})
}

// follow shows progress until done succeeds.
func (d *demo) follow(ctx context.Context, done func() error) error {
	return env.Poll(ctx, func(ctx context.Context) error {
		if err := d.progress.update(ctx); err != nil {
			return err
		}
		return done()
	})
}

func (d *demo) showResult(ctx context.Context) error {
	objects, err := d.stack.Objects(ctx, namespace)
	if err != nil {
		return err
	}
	d.heading("The cluster in Kubernetes")
	d.say(stack.Tree(slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		// Cluster API's certificates and bootstrap data would bury the rest.
		return o.GetKind() == "KubeadmConfig" || o.Object["type"] == "cluster.x-k8s.io/secret"
	})))
	d.heading("The cluster in Azure")
	d.say(d.stack.Azure.Tree(azuresim.SubscriptionID))
	return nil
}

func (d *demo) delete(ctx context.Context) error {
	d.heading("Delete the Cluster, then its identity")
	if err := d.stack.Delete(ctx, d.cluster[0]); err != nil {
		return err
	}
	err := d.follow(ctx, func() error {
		if state, exists := d.progress.states["Cluster/"+clusterName]; exists {
			return fmt.Errorf("the Cluster is still %s", state)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := d.stack.Delete(ctx, d.identity...); err != nil {
		return err
	}
	return d.showNothingLeft(ctx)
}

func (d *demo) showNothingLeft(ctx context.Context) error {
	if left := d.stack.Azure.Tree(""); left != "" {
		return fmt.Errorf("resources are left in Azure:\n%s", left)
	}
	err := env.Poll(ctx, func(ctx context.Context) error {
		left, err := d.stack.Objects(ctx, namespace)
		if len(left) > 0 {
			return fmt.Errorf("objects are left in Kubernetes:\n%s", stack.Tree(left))
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := d.manager.Stop(); err != nil {
		return err
	}
	if logged := d.manager.Errors(); len(logged) > 0 {
		return fmt.Errorf("the manager logged errors:\n%s", strings.Join(logged, "\n"))
	}
	d.heading("Nothing is left")
	d.say("Azure holds no resource, and Kubernetes no object or Secret.")
	d.say(fmt.Sprintf("The manager sent Azure %d requests, %d of them writes, and logged no error.",
		len(d.stack.Azure.Requests("")), len(d.stack.Azure.Writes(""))))
	return nil
}
