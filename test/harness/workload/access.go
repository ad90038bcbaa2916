package workload

import (
	"context"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// StoreKubeconfig stores the kubeconfig of the named Cluster in the management cluster. Call it before the Cluster is
// created, or Cluster API writes a kubeconfig for the endpoint in Azure.
func (c *Cluster) StoreKubeconfig(ctx context.Context, management *env.Server, name client.ObjectKey) error {
	secret := kubeconfigSecret(name)
	if err := c.writeKubeconfig(secret); err != nil {
		return err
	}
	return management.Client.Create(ctx, secret)
}

// KeepKubeconfig is StoreKubeconfig for a Cluster that exists. It replaces a kubeconfig that Cluster API has written.
func (c *Cluster) KeepKubeconfig(ctx context.Context, management *env.Server, cluster client.Object) error {
	secret := kubeconfigSecret(client.ObjectKeyFromObject(cluster))
	// With an owner, it also goes with a Cluster whose control plane never came to adopt it.
	if err := controllerutil.SetOwnerReference(cluster, secret, management.Client.Scheme()); err != nil {
		return err
	}
	_, err := controllerutil.CreateOrUpdate(ctx, management.Client, secret, func() error {
		return c.writeKubeconfig(secret)
	})
	return err
}

func kubeconfigSecret(cluster client.ObjectKey) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace,
			Name:      cluster.Name + "-kubeconfig",
			Labels:    map[string]string{"cluster.x-k8s.io/cluster-name": cluster.Name},
		},
		// The control plane adopts a Secret of this type, so it goes with the cluster.
		Type: "cluster.x-k8s.io/secret",
	}
}

func (c *Cluster) writeKubeconfig(secret *corev1.Secret) error {
	kubeconfig, err := env.Kubeconfig(c.Config)
	secret.Data = map[string][]byte{"value": kubeconfig}
	return err
}

// NewToken returns a bearer token of an administrator, which can stand in for the one that Entra issues for AKS.
func (c *Cluster) NewToken(ctx context.Context) (string, error) {
	account := &corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "entra-"},
	}
	if err := c.Client.Create(ctx, account); err != nil {
		return "", err
	}
	err := c.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: account.Name},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: account.Namespace, Name: account.Name}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
	})
	if err != nil {
		return "", err
	}
	const lifetime = 30 * 24 * time.Hour
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))},
	}
	err = c.Client.SubResource("token").Create(ctx, account, request)
	return request.Status.Token, err
}
