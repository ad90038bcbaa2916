// Command operator runs a Deployment for each App, and a ServiceMonitor too if that CRD is installed. It shows one
// reconciler wired in three ways, which -wiring chooses between. See wiring.go.
//
//	kubectl apply -f app-crd.yaml
//	go run . -wiring=source
package main

import (
	"flag"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	wiring := flag.String("wiring", "source", "plain, source or builder")
	syncTimeout := flag.Duration("cache-sync-timeout", 2*time.Minute, "How long controller-runtime waits for a kind")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(*wiring, *syncTimeout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(wiring string, syncTimeout time.Duration) error {
	setUp, ok := wirings[wiring]
	if !ok {
		return fmt.Errorf("-wiring is %q; use plain, source or builder", wiring)
	}
	scheme := runtime.NewScheme()
	addAppToScheme(scheme)
	if err := clientgoscheme.AddToScheme(scheme); err != nil {
		return err
	}
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cluster, ctrl.Options{
		Scheme:     scheme,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{CacheSyncTimeout: syncTimeout},
	})
	if err != nil {
		return err
	}
	if err := setUp(mgr); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
