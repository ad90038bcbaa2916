package aso

import (
	"cmp"
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
)

// clients signs in with the credentials that manifests name, and gives each resource its client.
type clients struct {
	identities *identity.Resolver
	request    *lifecycle.Request

	// logins are by the name of the Secret, which is empty for ASO's default.
	logins map[string]identity.ASOLogin
	// own has the clients of the resources that have been connected, and ofChild those of their parents.
	own, ofChild map[string]*arm.Client
	// first is the client for what nothing else describes.
	first *arm.Client
	// cloudIsChosen saves asking twice.
	cloudIsChosen bool
}

func newClients(identities *identity.Resolver, r *lifecycle.Request) *clients {
	return &clients{
		identities: identities,
		request:    r,
		logins:     map[string]identity.ASOLogin{},
		own:        map[string]*arm.Client{},
		ofChild:    map[string]*arm.Client{},
	}
}

func (c *clients) login(ctx context.Context, secret string) (identity.ASOLogin, error) {
	if login, known := c.logins[secret]; known {
		return login, nil
	}
	cloud, err := c.pinCloud(ctx)
	if err != nil {
		return identity.ASOLogin{}, err
	}
	kube := c.request.Kube
	request := identity.ASORequest{Secret: secret, User: kube.Key(), Secrets: kube.Secrets, Cloud: cloud}
	login, err := c.identities.ResolveASO(ctx, request)
	if err == nil {
		c.logins[secret] = login
		c.request.UseLogin(secret, login.Login)
	}
	return login, err
}

// pinCloud keeps to the record's cloud for as long as the record lists a resource in it.
func (c *clients) pinCloud(ctx context.Context) (cloud arm.Cloud, err error) {
	rec := c.request.Record
	if rec.HasPlace() && (!rec.Empty() || c.cloudIsChosen) {
		cloud, err = arm.CloudNamed(rec.Place().Cloud)
	} else {
		cloud, err = c.identities.ASOCloud(ctx, c.request.Kube.Secrets, c.request.Kube.Key())
	}
	if err == nil {
		rec.SetPlace(rec.Cluster(), record.Place{Cloud: cloud.Name})
		c.cloudIsChosen = true
	}
	return cloud, err
}

// secrets names the Secrets in the object's namespace that have proved to be credentials.
func (c *clients) secrets() []string {
	var names []string
	for _, login := range c.logins {
		if login.Secret != "" { // the manager's global credential has no name
			names = append(names, login.Secret)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// connect chooses how a resource is reached. Its parent is read in the same way, unless that is connected too.
func (c *clients) connect(ctx context.Context, id arm.ID, secret, apiVersion string) error {
	login, err := c.login(ctx, secret)
	if err != nil {
		return err
	}
	if err := c.request.TakeTurn(ctx, login.Login, id.Subscription()); err != nil {
		return err
	}
	c.own[id.Key()] = login.Azure.At(apiVersion)
	parent := id.Parent().Key()
	c.ofChild[parent] = cmp.Or(c.ofChild[parent], login.Azure)
	c.first = cmp.Or(c.first, login.Azure)
	return nil
}

// connectRecorded reaches what has left the spec in the way that it was last reached.
func (c *clients) connectRecorded(ctx context.Context) error {
	for _, entry := range c.request.Record.Entries() {
		if entry.Keep || c.own[entry.ID.Key()] != nil {
			continue
		}
		if err := c.connect(ctx, entry.ID, entry.Credential, entry.APIVersion); err != nil {
			return err
		}
	}
	return nil
}

// route reaches what no manifest describes with the credential of the nearest resource around it.
func (c *clients) route(id arm.ID) *arm.Client {
	if chosen := c.chosenFor(id); chosen != nil {
		return chosen
	}
	for around := id.Parent(); around != ""; around = around.Parent() {
		if chosen := c.chosenFor(around); chosen != nil {
			return chosen.At("")
		}
	}
	return c.first
}

func (c *clients) chosenFor(id arm.ID) *arm.Client {
	return cmp.Or(c.own[id.Key()], c.ofChild[id.Key()])
}
