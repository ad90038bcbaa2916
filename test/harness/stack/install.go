package stack

import (
	"context"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// Namespace is where the manager is installed, and may hold its lease.
const Namespace = "capz-system"

// InstallCapaz installs this project's CRDs and admission policies.
func (s *Stack) InstallCapaz(ctx context.Context) error {
	policies, err := manifests("admission")
	if err != nil {
		return err
	}
	crds, err := env.OwnCRDs()
	if err != nil {
		return err
	}
	if err := s.Apply(ctx, policies...); err != nil {
		return err
	}
	return s.InstallCRDs(ctx, crds)
}

// newAccount grants the rules of config/rbac directly, since nothing here aggregates roles.
func (s *Stack) newAccount(ctx context.Context) (env.User, error) {
	objects, err := manifests("rbac")
	if err != nil {
		return env.User{}, err
	}
	var roles []env.Role
	for _, object := range objects {
		if kind := object.GetKind(); kind != "Role" && kind != "ClusterRole" {
			continue
		}
		var role rbacv1.Role
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role); err != nil {
			return env.User{}, fmt.Errorf("reading role %s: %w", object.GetName(), err)
		}
		roles = append(roles, env.Role{Namespace: role.Namespace, Rules: role.Rules})
	}
	if err := s.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}); err != nil {
		return env.User{}, err
	}
	return s.NewUser(ctx, "system:serviceaccount:"+Namespace+":capz-manager", roles...)
}

// manifests reads the objects in a folder of config.
func manifests(folder string) (env.Objects, error) {
	files, err := filepath.Glob(repo.Path("config", folder, "*.yaml"))
	if err != nil {
		return nil, err
	}
	var all env.Objects
	for _, file := range files {
		if filepath.Base(file) == "kustomization.yaml" {
			continue
		}
		objects, err := env.ReadObjects(file)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}
