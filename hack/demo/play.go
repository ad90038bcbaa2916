package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/capaz-project/capaz/v2/hack/demo/azure"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// invitation takes the two lines that set a shell up, and the commands for Azure.
const invitation = `cd %s
. %s

# Look around
kubectl get clusters,machines,azuremachines -A
workload get nodes
capaz doctor --manager-url=$MANAGER_URL
capaz plan -f examples/aks.yaml
capaz plan --live -f examples/cluster.yaml
curl -s $METRICS_URL | grep ^capaz_objects

# Apply more, with any name, namespace, subscription and service principal
kubectl apply -f examples/machinepool.yaml -f examples/aks.yaml -f examples/aks-inline.yaml
kubectl kustomize templates/flavors/spot | CLUSTER_NAME=two clusterctl generate yaml | kubectl apply -f -
kubectl scale machinedeployment hello-workers --replicas=3

# Show Azure, and make it misbehave
%s

No etcd runs on these VMs, so a kubeadm control plane stays at one Machine, and is never Available.
docs/demo.md has things to try. Changes show below. Ctrl-C stops and removes everything.`

// play hands the demo to the user, and shows what happens until ctx ends.
func (d *demo) play(ctx context.Context) error {
	clusterToken, err := d.workload.NewToken(ctx)
	if err != nil {
		return err
	}
	principals := newPrincipals(d.screen, d.stack, clusterToken)
	defer env.StartLoop(200*time.Millisecond, principals.register).Stop()
	if err := azure.AddManagementGroups(d.stack.Azure); err != nil {
		return err
	}

	socket := filepath.Join(d.stack.Dir, "azure.sock")
	stop, err := azure.Serve(ctx, socket, azure.NewConsole(d.stack.Azure))
	if err != nil {
		return err
	}
	defer stop()
	script, err := d.writeShell(socket)
	if err != nil {
		return err
	}
	d.heading("It keeps running. In another terminal:")
	d.say(fmt.Sprintf(invitation, migrate.Quote(repo.Path()), migrate.Quote(script), azure.Usage()))

	d.progress.kinds = append(d.progress.kinds, "MachinePool", "AzureMachinePool",
		"AzureManagedControlPlane", "AzureManagedMachinePool",
		"AzureASOManagedCluster", "AzureASOManagedControlPlane", "AzureASOManagedMachinePool")
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-d.manager.Exited():
			return errors.New("the manager exited")
		case <-time.After(500 * time.Millisecond):
			// Whoever is experimenting may break the listing for a while, by deleting a CRD for one.
			_ = d.progress.update(ctx)
		}
	}
}
