package testserver

import (
	"context"
	"errors"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Role is one rule, in one namespace or, if Namespace is empty, everywhere. The user must have no other such rule.
type Role struct {
	Namespace string
	Rule      rbacv1.PolicyRule
}

// NewUser signs in a user who holds one role.
func (s *Server) NewUser(ctx context.Context, name string, role Role) (*rest.Config, error) {
	user, err := s.environment.AddUser(envtest.User{Name: name}, nil)
	if err != nil {
		return nil, err
	}
	_, err = s.Grant(ctx, name, role)
	return quiet(user.Config()), err
}

// Grant gives a user one more role and waits until it is in force. The result takes it away again.
func (s *Server) Grant(ctx context.Context, user string, role Role) (revoke func(context.Context) error, err error) {
	name := "granted-" + rand.String(8)
	rules := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: []rbacv1.PolicyRule{role.Rule}}
	meta := metav1.ObjectMeta{Namespace: role.Namespace, Name: name}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}
	ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: name}
	var binding client.Object = &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref}
	if role.Namespace == "" {
		binding = &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref}
	}
	if err := errors.Join(s.Client.Create(ctx, rules), s.Client.Create(ctx, binding)); err != nil {
		return nil, err
	}
	revoke = func(ctx context.Context) error {
		return errors.Join(s.Client.Delete(ctx, binding), s.awaitAuthorizer(ctx, user, role, false))
	}
	return revoke, s.awaitAuthorizer(ctx, user, role, true)
}

// awaitAuthorizer waits until the authorizer's cache has caught up with a change to a role.
func (s *Server) awaitAuthorizer(ctx context.Context, user string, role Role, allowed bool) error {
	caughtUp := func(ctx context.Context) (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: role.Namespace,
				Group:     role.Rule.APIGroups[0],
				Resource:  role.Rule.Resources[0],
				Verb:      role.Rule.Verbs[0],
			},
		}}
		err := s.Client.Create(ctx, review)
		return review.Status.Allowed == allowed, err
	}
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, timeout, true, caughtUp)
}
