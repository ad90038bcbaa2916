// Command bare is the baseline that the benchmark compares the manager with: a controller-runtime
// manager that reads one VM through the Azure SDK for each AzureCluster, and prints a line.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	ctrl.SetLogger(klog.Background())
	credential, err := azidentity.NewClientSecretCredential(os.Getenv("AZURE_TENANT_ID"), os.Getenv("AZURE_CLIENT_ID"),
		os.Getenv("AZURE_CLIENT_SECRET"), nil)
	if err != nil {
		return err
	}
	vms, err := armcompute.NewVirtualMachinesClient(os.Getenv("AZURE_SUBSCRIPTION_ID"), credential, nil)
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(),
		ctrl.Options{Metrics: metrics.Options{BindAddress: "127.0.0.1:0"}})
	if err != nil {
		return err
	}

	cluster := &unstructured.Unstructured{}
	cluster.SetAPIVersion("infrastructure.cluster.x-k8s.io/v1beta1")
	cluster.SetKind("AzureCluster")
	readVM := reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		vm, err := vms.Get(ctx, req.Name, os.Getenv("VM_NAME"), nil)
		if err == nil {
			fmt.Println("read", *vm.ID)
		}
		return ctrl.Result{}, err
	})
	if err := ctrl.NewControllerManagedBy(mgr).For(cluster).Complete(readVM); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
