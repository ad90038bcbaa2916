package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/discovery"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // This accepts the same kubeconfigs as kubectl.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capaz-project/capaz/v2/internal/version"
)

// client-go would wait 30 seconds for a connection, and for ever for an answer.
const (
	dialTimeout         = 5 * time.Second
	firstRequestTimeout = 10 * time.Second
	// signInTimeout replaces firstRequestTimeout if a credential plugin may be waiting for a person to sign in.
	signInTimeout = 15 * time.Minute
)

// kubeFlags are kubectl's flags for choosing a cluster, a user and a namespace.
type kubeFlags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func newKubeFlags(flags *pflag.FlagSet) *kubeFlags {
	k := &kubeFlags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	flags.StringVar(&k.rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&k.overrides, flags, names)
	return k
}

func (k *kubeFlags) validate() error {
	if name := k.namespace(); name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("--namespace %q is not the name of a namespace", name)
	}
	if timeout := k.overrides.Timeout; timeout != "" {
		if _, err := clientcmd.ParseTimeout(timeout); err != nil {
			return fmt.Errorf("--request-timeout %q is not a duration, such as 30s", timeout)
		}
	}
	return nil
}

// errNoCluster is not a failure to the commands that can do without one.
var errNoCluster = errors.New("found no cluster: set --kubeconfig or KUBECONFIG")

func (k *kubeFlags) loader() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(k.rules, &k.overrides)
}

func (k *kubeFlags) config() (*rest.Config, error) {
	config, err := k.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.UserAgent = "capaz/" + version.String()
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	config.Dial = (&net.Dialer{Timeout: dialTimeout, KeepAlive: 30 * time.Second}).DialContext
	return config, nil
}

// connect returns the config once the API server has answered a request and has accepted the credentials.
func (k *kubeFlags) connect(ctx context.Context) (*rest.Config, error) {
	config, err := k.config()
	if err != nil {
		return nil, err
	}
	first := rest.CopyConfig(config)
	first.Timeout = cmp.Or(config.Timeout, firstRequestTimeout)
	if config.ExecProvider != nil {
		first.Timeout = cmp.Or(config.Timeout, signInTimeout)
	}
	server, err := discovery.NewDiscoveryClientForConfig(first)
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	request := server.RESTClient().Get().AbsPath("/api").MaxRetries(0)
	if err := request.Do(ctx).Error(); err != nil {
		return nil, connectionError(request.URL().Host, err)
	}
	return config, nil
}

func connectionError(host string, err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach the API server at %s: %w; check the kubeconfig, --context and your network",
			host, failure.Err)
	}
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the API server at %s does not accept your credentials; "+
			"sign in again, or check the kubeconfig", host)
	}
	return fmt.Errorf("the API server at %s answers: %w", host, err)
}

// namespace returns the one that -n names. Without -n a command covers all namespaces, whatever the context says.
func (k *kubeFlags) namespace() string { return k.overrides.Context.Namespace }
