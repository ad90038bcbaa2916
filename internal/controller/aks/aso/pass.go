package aso

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// pass is one visit to an object's manifests.
type pass[T object] struct {
	shared
	*lifecycle.Visit[T]

	// inherited is set if another manager has been at work, or the record was lost.
	inherited bool
	manifests []*aso.Manifest
	// main is the manifest that the object stands for, if its kind has one.
	main *aso.Manifest
	// listers are the other objects in which manifests were found.
	listers map[aso.Name]object

	logins  map[string]identity.ASOLogin
	clients map[string]*arm.Client
	// connected are the keys of the clients that were chosen for the resource itself.
	connected map[string]bool
	azure     *converge.Pass
}

func newPass[T object](s shared, v *lifecycle.Visit[T]) *pass[T] {
	return &pass[T]{
		shared: s, Visit: v, inherited: !v.Record.Pinned() && hasFinalizer(v.Object),
		listers: map[aso.Name]object{}, logins: map[string]identity.ASOLogin{}, clients: map[string]*arm.Client{}, connected: map[string]bool{},
	}
}

func hasFinalizer(obj object) bool {
	return slices.ContainsFunc(obj.GetFinalizers(), func(f string) bool {
		return f == infrav1.InlineFinalizer || f == infrav1.InlineControlPlaneFinalizer
	})
}

// read parses the manifests, of which one must be of mainKind unless that is empty.
func (p *pass[T]) read(mainKind string) (err error) {
	spec, _ := p.Object.Inline()
	p.manifests, p.main, err = parse(spec, mainKind)
	return err
}

func parse(spec *infrav1.InlineSpec, mainKind string) (all []*aso.Manifest, main *aso.Manifest, err error) {
	if all, err = aso.ParseAll(spec.Resources); err != nil || mainKind == "" {
		return all, nil, err
	}
	i := slices.IndexFunc(all, func(m *aso.Manifest) bool { return m.Kind == mainKind })
	if i < 0 {
		return nil, nil, outcome.Block(infrav1.InvalidSpecReason, "spec.resources has no %s of group containerservice.azure.com; add one", mainKind)
	}
	return all, all[i], nil
}

// namespace lets the translator see the manifests, credentials and inputs around the object.
func (p *pass[T]) namespace(ctx context.Context) aso.Namespace {
	return aso.Namespace{
		Name: p.Object.GetNamespace(),
		Find: func(name aso.Name) (*aso.Manifest, error) { return p.find(ctx, name) },
		Subscription: func(m *aso.Manifest) (string, error) {
			login, err := p.login(ctx, m.Credential)
			return login.Subscription, err
		},
		Inputs: p.Inputs(ctx),
	}
}

// find looks in the object itself, then in those of its cluster, and then in the rest of the namespace.
func (p *pass[T]) find(ctx context.Context, name aso.Name) (*aso.Manifest, error) {
	if m, err := listedIn(p.Object, name); m != nil || err != nil {
		return m, err
	}
	listers, err := p.listersOf(ctx, name)
	if err != nil || len(listers) == 0 {
		return nil, err
	}
	// A copy of an object lists the same manifests, and never makes them ready.
	slices.SortStableFunc(listers, func(a, b object) int { return len(recordOf(b).Defaults()) - len(recordOf(a).Defaults()) })
	lister := listers[max(0, slices.IndexFunc(listers, func(obj object) bool { return sameCluster(obj, p.Object) }))]
	p.listers[name] = lister
	m, err := listedIn(lister, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label(lister), err)
	}
	return m, nil
}

func (p *pass[T]) listersOf(ctx context.Context, name aso.Name) ([]object, error) {
	return p.others(ctx, client.InNamespace(p.Object.GetNamespace()), client.MatchingFields{kinds.ByManifest: kinds.ManifestKey(name)})
}

func listedIn(obj object, name aso.Name) (*aso.Manifest, error) {
	spec, _ := obj.Inline()
	for _, raw := range spec.Resources {
		if aso.HeadOf(raw).Name == name {
			return aso.Parse(raw)
		}
	}
	return nil, nil
}

func (p *pass[T]) login(ctx context.Context, secret string) (identity.ASOLogin, error) {
	if login, known := p.logins[secret]; known {
		return login, nil
	}
	login, err := p.SignInAsASO(ctx, secret)
	if err == nil {
		p.logins[secret] = login
	}
	return login, err
}

// connect chooses how a resource is reached. Its parents are read in the same way, unless they have their own.
func (p *pass[T]) connect(ctx context.Context, id arm.ID, secret, apiVersion string) error {
	login, err := p.login(ctx, secret)
	if err != nil {
		return err
	}
	if err := p.TakeTurn(ctx, login.Login, id.Subscription()); err != nil {
		return err
	}
	p.clients[id.Key()], p.connected[id.Key()] = login.Azure.At(apiVersion), true
	for _, key := range []string{id.Parent().Key(), anyOther} {
		if p.clients[key] == nil {
			p.clients[key] = login.Azure
		}
	}
	return nil
}

// anyOther is the key of the client for what no manifest describes.
const anyOther = "*"

// open gives the engine, for resources that have been connected.
func (p *pass[T]) open() *converge.Pass {
	if p.azure == nil {
		p.azure = p.OpenLiteral(p.route)
	}
	return p.azure
}

// route reaches what no manifest describes with the credential of the nearest resource around it.
func (p *pass[T]) route(id arm.ID) *arm.Client {
	if own := p.clients[id.Key()]; own != nil {
		return own
	}
	for around := id.Parent(); around != ""; around = around.Parent() {
		if theirs := p.clients[around.Key()]; theirs != nil {
			return theirs.At("")
		}
	}
	return p.clients[anyOther]
}
