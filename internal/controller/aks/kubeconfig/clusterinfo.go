package kubeconfig

import (
	"context"
	"maps"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/limits/answers"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

const (
	clusterInfoKey = "kubeconfig"
	// workloadTimeout is short, since a private cluster may never answer and the reconcile is waiting.
	workloadTimeout = 5 * time.Second
)

// PublishClusterInfo puts ConfigMap kube-public/cluster-info in the workload cluster, which is where
// kubeadm's nodes learn whom to trust. Call it once Keeper.Keep has succeeded.
func PublishClusterInfo(ctx context.Context, w output.Writer, connect client.NewClientFunc) error {
	secret, err := w.ReadSecret(ctx, SecretName(w.Cluster))
	if err != nil {
		return err
	}
	config, ok := parse(secret.Data[output.KubeconfigKey])
	if !ok || writeClusterInfo(ctx, w, connect, config) != nil {
		// The error's own text has addresses and ports that change with each try.
		return outcome.Block(infrav1.WorkloadClusterUnreachableReason,
			"cannot write ConfigMap kube-public/cluster-info in the AKS cluster, "+
				"without which self-managed nodes cannot join; "+
				"give the manager a route to its API server, and the user in Secret %s the right to write it",
			secret.Name)
	}
	return nil
}

func writeClusterInfo(ctx context.Context, w output.Writer, connect client.NewClientFunc, config parsed) error {
	defer stall.Begin(ctx, stall.Workload)()
	ctx, cancel := context.WithTimeout(ctx, workloadTimeout)
	defer cancel()
	cluster := config.cluster()
	user := config.user()
	public, err := clientcmd.Write(clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{
		"": {Server: cluster.Server, CertificateAuthorityData: cluster.CertificateAuthorityData},
	}})
	if err != nil {
		return err
	}
	// Only these fields are taken, so that an edited Secret cannot make the manager run a program or read a file.
	access := &rest.Config{Host: cluster.Server, BearerToken: user.Token, TLSClientConfig: rest.TLSClientConfig{
		CAData: cluster.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
	}}
	trust, err := rest.TLSConfigFor(access)
	if err != nil {
		return err
	}
	access.TLSClientConfig = rest.TLSClientConfig{}
	access.Transport = &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   trust,
		DisableKeepAlives: true,
	}
	access.Wrap(answers.Limited)
	workload, err := connect(access, client.Options{Scheme: w.Client.Scheme(), Mapper: w.Client.RESTMapper()})
	if err != nil {
		return err
	}

	info := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespacePublic, Name: "cluster-info"}}
	err = workload.Get(ctx, client.ObjectKeyFromObject(info), info)
	if client.IgnoreNotFound(err) != nil || info.Data[clusterInfoKey] == string(public) {
		return err
	}
	info.Data = maps.Collect(maps.All(info.Data))
	info.Data[clusterInfoKey] = string(public)
	if apierrors.IsNotFound(err) {
		return workload.Create(ctx, info)
	}
	return workload.Update(ctx, info)
}
