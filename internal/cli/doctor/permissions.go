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
)

func (e *exam) checkPermissions(ctx context.Context) error {
	shipped, err := shippedNeeds()
	if err != nil {
		return fmt.Errorf("reading the built-in roles: %w", err)
	}
	return errors.Join(e.managersErr, inParallel(e.managers, func(m *Manager) error {
		switch {
		case m.URL != "":
			e.found(Info, "AccountUnknown", m.object(), "it has no Deployment that names its account, so its permissions were not checked",
				"Compare `kubectl auth can-i --list` under its kubeconfig with config/rbac")
		case m.Product != installation.CAPZ:
			return e.checkAccount(ctx, m.deployment, e.needsOf(m.deployment, shipped))
		}
		return nil
	}))
}

func (e *exam) checkAccount(ctx context.Context, m installation.Manager, needs []need) error {
	type question struct {
		need
		allowed bool
	}
	// Where there are hundreds of managers, each has whole groups. That takes one review to learn.
	var questions []question
	wholeGroups := map[need]bool{}
	for _, n := range needs {
		whole := need{Namespace: n.Namespace, Group: n.Group, Resource: rbacv1.ResourceAll, Verb: rbacv1.VerbAll}
		if _, asked := wholeGroups[whole]; !asked {
			allowed, err := e.allows(ctx, m, whole)
			if err != nil {
				return err
			}
			wholeGroups[whole] = allowed
		}
		if !wholeGroups[whole] {
			questions = append(questions, question{need: n})
		}
	}
	if err := inParallel(questions, func(q *question) (err error) {
		q.allowed, err = e.allows(ctx, m, q.need)
		return err
	}); err != nil {
		return err
	}

	refused := map[need][]string{}
	for _, q := range questions {
		if resource := (need{Namespace: q.Namespace, Group: q.Group, Resource: q.Resource, Subresource: q.Subresource}); !q.allowed {
			refused[resource] = append(refused[resource], q.Verb)
		}
	}
	for resource, verbs := range refused {
		e.foundRefusal(m, resource, verbs)
	}
	return nil
}

func (e *exam) allows(ctx context.Context, m installation.Manager, n need) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + m.Namespace + ":" + m.Account(),
		Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + m.Namespace, "system:authenticated"},
		ResourceAttributes: &n,
	}}
	err := e.client.Create(ctx, review)
	return review.Status.Allowed, err
}

func (e *exam) foundRefusal(m installation.Manager, n need, verbs []string) {
	resource := strings.TrimSuffix(schema.GroupResource{Group: n.Group, Resource: n.Resource}.String()+"/"+n.Subresource, "/")
	severity, message := Error, fmt.Sprintf("it may not %s %s", strings.Join(verbs, ", "), resource)
	if n.Namespace != "" {
		message += " in namespace " + n.Namespace
	}
	if cost := conveniences[n.Resource]; cost != "" {
		severity, message = Warning, message+", so "+cost
	}
	e.found(severity, "PermissionMissing", Object{Kind: "ServiceAccount", Namespace: m.Namespace, Name: m.Account()}, message,
		"Apply the roles and bindings of capaz's release again, or grant this in a role of your own")
}
