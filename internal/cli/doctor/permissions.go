package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
)

// checkPermissions asks the API server whether each manager's service account has what the shipped roles grant.
func (d *doctor) checkPermissions(ctx context.Context) error {
	shipped, err := shippedPermissions()
	if err != nil {
		return fmt.Errorf("reading the built-in roles: %w", err)
	}
	var deployments []installation.Manager
	for _, m := range d.managers {
		switch {
		case m.URL != "":
			d.add(Info, "AccountUnknown", m.object(),
				"it has no Deployment that names its account, so its permissions were not checked",
				"Compare `kubectl auth can-i --list` under its kubeconfig with config/rbac")
		case m.Product != installation.CAPZ:
			deployments = append(deployments, m.deployment)
		}
	}
	denied, errs := parallel.Map(deployments, func(m installation.Manager) ([]permission, error) {
		return d.deniedTo(ctx, m, requiredBy(m, shipped, d.serves))
	})
	for i, m := range deployments {
		d.addDenied(m, denied[i])
	}
	return errors.Join(d.managersErr, errors.Join(errs...))
}

// deniedTo returns those of the permissions that a manager lacks.
func (c *Cluster) deniedTo(ctx context.Context, m installation.Manager, required []permission) ([]permission, error) {
	// Where there are hundreds of managers, each is granted whole API groups. One review for each group shows that.
	hasGroup := map[permission]bool{}
	var unsure []permission
	for _, p := range required {
		group := permission{Namespace: p.Namespace, Group: p.Group, Resource: rbacv1.ResourceAll, Verb: rbacv1.VerbAll}
		if _, asked := hasGroup[group]; !asked {
			allowed, err := c.allows(ctx, m, group)
			if err != nil {
				return nil, err
			}
			hasGroup[group] = allowed
		}
		if !hasGroup[group] {
			unsure = append(unsure, p)
		}
	}

	allowed, errs := parallel.Map(unsure, func(p permission) (bool, error) { return c.allows(ctx, m, p) })
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	var denied []permission
	for i, p := range unsure {
		if !allowed[i] {
			denied = append(denied, p)
		}
	}
	return denied, nil
}

func (c *Cluster) allows(ctx context.Context, m installation.Manager, p permission) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   "system:serviceaccount:" + m.Namespace + ":" + m.Account(),
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + m.Namespace, "system:authenticated"},

		ResourceAttributes: &p,
	}}
	err := c.client.Create(ctx, review)
	return review.Status.Allowed, err
}

// addDenied adds one finding for each resource, with all the verbs that are denied on it.
func (d *doctor) addDenied(m installation.Manager, denied []permission) {
	verbsOn := map[permission][]string{}
	for _, p := range denied {
		target := permission{Namespace: p.Namespace, Group: p.Group, Resource: p.Resource, Subresource: p.Subresource}
		verbsOn[target] = append(verbsOn[target], p.Verb)
	}
	account := Object{Kind: "ServiceAccount", Namespace: m.Namespace, Name: m.Account()}
	for p, verbs := range verbsOn {
		resource := schema.GroupResource{Group: p.Group, Resource: p.Resource}.String()
		if p.Subresource != "" {
			resource += "/" + p.Subresource
		}
		message := fmt.Sprintf("it may not %s %s", strings.Join(verbs, ", "), resource)
		if p.Namespace != "" {
			message += " in namespace " + p.Namespace
		}
		severity := Error
		if cost, isOptional := optionalResources[p.Resource]; isOptional {
			severity = Warning
			message += ", so " + cost
		}
		d.add(severity, "PermissionMissing", account, message,
			"Apply the roles and bindings of capaz's release again, or grant this in a role of your own")
	}
}
