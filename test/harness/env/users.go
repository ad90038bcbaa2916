package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// User is someone who can sign in to a Server.
type User struct {
	Name string
	// Config has no client-side rate limit. Copy it before changing it.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string
}

// Role is a set of permissions in one namespace, or everywhere if Namespace is empty.
type Role struct {
	Namespace string
	Rules     []rbacv1.PolicyRule
}

// NewUser returns a user who holds the given roles. The name of a service
// account, "system:serviceaccount:<namespace>:<name>", also gets that account's bindings.
func (s *Server) NewUser(ctx context.Context, name string, roles ...Role) (User, error) {
	for _, role := range roles {
		if _, err := s.Grant(ctx, name, role); err != nil {
			return User{}, err
		}
	}
	return s.newUser(name)
}

func (s *Server) newUser(name string, groups ...string) (User, error) {
	pair, err := s.Authority.Issue(name, groups...)
	if err != nil {
		return User{}, err
	}
	user := User{Name: name, Kubeconfig: filepath.Join(s.Dir, "kubeconfig-"+rand.String(8)), Config: &rest.Config{
		Host:            "https://" + s.address.String(),
		TLSClientConfig: rest.TLSClientConfig{CAData: s.Authority.Cert, CertData: pair.Cert, KeyData: pair.Key},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}}
	kubeconfig, err := Kubeconfig(user.Config)
	if err != nil {
		return User{}, err
	}
	return user, os.WriteFile(user.Kubeconfig, kubeconfig, 0o600)
}

// Kubeconfig renders the address and credentials of config as a kubeconfig file.
func Kubeconfig(config *rest.Config) ([]byte, error) {
	const name = "local"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: config.Host, CertificateAuthorityData: config.CAData},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			name: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken},
		},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// Grant gives a user one more role and waits until it is in force. The result takes it away again.
func (s *Server) Grant(ctx context.Context, user string, role Role) (revoke func(context.Context) error, err error) {
	meta := metav1.ObjectMeta{Namespace: role.Namespace, Name: "granted-" + rand.String(8)}
	subjects := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user}}
	// The authorizer reads a cache. A rule that only this role has shows when that has caught up.
	rules := append([]rbacv1.PolicyRule{
		{APIGroups: []string{markerGroup}, Resources: []string{meta.Name}, Verbs: []string{"get"}},
	}, role.Rules...)

	var rbacRole, binding client.Object
	if role.Namespace == "" {
		rbacRole = &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}
		binding = &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta,
			Subjects:   subjects,
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
		}
	} else {
		rbacRole = &rbacv1.Role{ObjectMeta: meta, Rules: rules}
		binding = &rbacv1.RoleBinding{
			ObjectMeta: meta,
			Subjects:   subjects,
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
		}
	}
	if err := errors.Join(s.Client.Create(ctx, rbacRole), s.Client.Create(ctx, binding)); err != nil {
		return nil, err
	}
	revoke = func(ctx context.Context) error {
		if err := errors.Join(s.Client.Delete(ctx, binding), s.Client.Delete(ctx, rbacRole)); err != nil {
			return err
		}
		return s.awaitMarker(ctx, user, meta, false)
	}
	return revoke, s.awaitMarker(ctx, user, meta, true)
}

const markerGroup = "marker.capaz.test"

func (s *Server) awaitMarker(ctx context.Context, user string, role metav1.ObjectMeta, allowed bool) error {
	return Poll(ctx, func(ctx context.Context) error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: role.Namespace,
				Group:     markerGroup,
				Resource:  role.Name,
				Verb:      "get",
			},
		}}
		if err := s.Client.Create(ctx, review); err != nil {
			return err
		}
		if review.Status.Allowed != allowed {
			return fmt.Errorf("the authorizer has not seen the change to role %s", role.Name)
		}
		return nil
	})
}
