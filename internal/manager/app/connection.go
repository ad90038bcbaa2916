package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// userAgent is CAPZ's. The API server derives the field manager from it, so capaz owns the fields that CAPZ wrote.
const userAgent = "cluster-api-provider-azure-manager"

// restConfig is what every client of the API server is made from. inCluster is asked if there is no kubeconfig.
func (s *Settings) restConfig(inCluster func() (*rest.Config, error)) (*rest.Config, error) {
	config, err := fromKubeconfig(s.Kubeconfig)
	if clientcmd.IsEmptyConfig(err) {
		config, err = fromPod(inCluster)
	} else if err != nil {
		err = fmt.Errorf("loading the kubeconfig: %w", err)
	}
	if err != nil {
		return nil, err
	}
	config.UserAgent = userAgent
	config.QPS = cmp.Or(s.QPS, -1) // To client-go, 0 means five requests a second and -1 no limit.
	config.Burst = s.Burst
	// The API server repeats some warnings for every object, such as those about the names of CAPZ's finalizers.
	warnings := ctrllog.KubeAPIWarningLoggerOptions{Deduplicate: true}
	config.WarningHandlerWithContext = ctrllog.NewKubeAPIWarningLogger(warnings)
	return config, nil
}

// fromKubeconfig follows kubectl's rules, for the choice of files and for the proxy.
func fromKubeconfig(path string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	merged, err := rules.Load()
	if err != nil {
		return nil, err
	}
	return clientcmd.NewNonInteractiveClientConfig(*merged, "", nil, rules).ClientConfig()
}

// fromPod uses no proxy. The API server's address is a Service's, which a proxy outside the cluster cannot reach, and
// it differs between clusters, so a NO_PROXY that was written for all of them tends to lack it.
func fromPod(inCluster func() (*rest.Config, error)) (*rest.Config, error) {
	config, err := inCluster()
	switch {
	case errors.Is(err, rest.ErrNotInCluster), errors.Is(err, fs.ErrNotExist):
		return nil, errors.New(
			"found no API server: run in a pod with a service account token, or set --kubeconfig or KUBECONFIG")
	case err != nil:
		return nil, fmt.Errorf("reading the pod's service account: %w", err)
	}
	config.Proxy = http.ProxyURL(nil)
	return config, nil
}
