package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// This file finds what CAPZ and its Azure Service Operator (ASO) have left in a cluster that capaz runs.

const takeoverRemedy = "Run `capaz takeover`, which prints how it would remove this safely, and then with --apply"

// capzInCharge reports whether a Deployment of CAPZ is scaled up, whether or not its pod is running.
func (d *doctor) capzInCharge() bool {
	installed, _ := d.installed() // The checks that need the managers report the error.
	return slices.ContainsFunc(installed, func(m Manager) bool {
		return m.Product == installation.CAPZ && !m.scaledToZero()
	})
}

func (d *doctor) checkLeftovers(ctx context.Context) error {
	installed, err := d.installed()
	if err != nil || d.capzInCharge() {
		return err
	}
	crds, crdsErr := d.crds()
	crds = slices.DeleteFunc(slices.Clone(crds), func(c crd) bool { return !installation.IsASOCRD(&c) })
	inUse, objectsErr := d.checkASOObjects(ctx, crds)
	hasOwn, ownErr := d.hasOwnASO(ctx, crds)
	asoErr := errors.Join(crdsErr, objectsErr, ownErr)
	// If part of ASO could not be read, someone may have a use for it.
	asoStays := inUse || hasOwn || asoErr != nil

	components, componentsErr := installation.Components(ctx, d.client)
	secrets, secretsErr := d.unusedSecrets(ctx, installed)
	for _, leftover := range slices.Concat(components, secrets) {
		subject := objectOf(leftover.Kind, leftover)
		switch {
		case leftover.Of == installation.CAPZ || !asoStays:
			d.addLeftover(subject, leftover.Of)
		case inUse && leftover.Kind == "Deployment":
			d.add(Info, "ASOInUse", subject,
				"it came with CAPZ, has objects that CAPZ did not make, and would be removed by a clusterctl upgrade",
				"Install an ASO of your own for those objects")
		}
	}
	if !asoStays {
		for _, c := range crds {
			d.addLeftover(crdObject(c.Name), installation.ASO)
		}
	}
	return errors.Join(asoErr, componentsErr, secretsErr)
}

func (d *doctor) addLeftover(subject Object, of installation.Product) {
	d.add(Warning, "LeftBy"+string(of), subject, "capaz has no use for it", takeoverRemedy)
}

// checkASOObjects finds the ASO objects that CAPZ left. It also reports whether any namespace has one that CAPZ did
// not make.
func (d *doctor) checkASOObjects(ctx context.Context, crds []crd) (inUse bool, _ error) {
	if len(crds) == 0 {
		return false, nil
	}
	ofCAPZ, ofUser, listErr := d.listASOObjects(ctx, crds)
	needed := installation.NeededBy(ofUser, ofCAPZ)
	for _, o := range ofCAPZ {
		switch {
		case !d.covers(o):
		case installation.DeletesInAzure(o):
			d.add(Error, "ASOStillManages", objectOf(o.GetKind(), o),
				"a running ASO would write to its Azure resource beside capaz, "+
					"and delete the resource with this object",
				"Do not delete it, its owner or its CRD. "+takeoverRemedy)
		case !needed[o.GetUID()] || !installation.Detached(o):
			d.addLeftover(objectOf(o.GetKind(), o), installation.ASO)
		}
	}
	ownersErr := d.checkASOOwners(ctx, ofCAPZ, ofUser, needed)
	return len(ofUser) > 0, errors.Join(listErr, ownersErr)
}

// listASOObjects reads all namespaces, and sorts the objects into those that CAPZ made and the user's own.
func (d *doctor) listASOObjects(
	ctx context.Context, crds []crd,
) (ofCAPZ, ofUser []*unstructured.Unstructured, _ error) {
	owners, err := installation.ListASOManaged(ctx, d.client, "")
	errs := []error{err}
	for _, c := range crds {
		served := c.servedKinds()
		if len(served) == 0 {
			errs = append(errs,
				fmt.Errorf("CRD %s serves no version, so it may have objects that cannot be seen", c.Name))
			continue
		}
		objects, err := installation.List(ctx, d.client, served[0])
		errs = append(errs, err)
		for _, o := range objects {
			if _, madeByCAPZ := installation.CAPZOwnerOf(o, owners); madeByCAPZ {
				ofCAPZ = append(ofCAPZ, o)
			} else {
				ofUser = append(ofUser, o)
			}
		}
	}
	return ofCAPZ, ofUser, errors.Join(errs...)
}

// checkASOOwners finds the ASO objects that a takeover leaves in place, and that the garbage collector would delete
// along with a cluster.
func (d *doctor) checkASOOwners(
	ctx context.Context, ofCAPZ, ofUser []*unstructured.Unstructured, needed map[types.UID]bool,
) error {
	owners := installation.NewOwners(d.client, slices.Concat(ofCAPZ, ofUser))
	isNeeded := func(o *unstructured.Unstructured) bool { return needed[o.GetUID()] }
	kept := slices.DeleteFunc(slices.Clone(ofCAPZ), func(o *unstructured.Unstructured) bool { return !isNeeded(o) })
	kept = append(kept, ofUser...)
	var errs []error
	for _, o := range kept {
		if !d.covers(o) {
			continue
		}
		refs, err := owners.InClusterAPI(ctx, o)
		errs = append(errs, err)
		if len(refs) == 0 {
			continue
		}
		// CAPZ's own objects are left out, because each one that is not detached has a finding of its own.
		severity, loss := describeLoss(slices.DeleteFunc(installation.WithDependents(o, kept), isNeeded))
		d.add(severity, "ASOGoesWithCluster", objectOf(o.GetKind(), o),
			fmt.Sprintf("it is deleted along with %s, whatever the deletion policy, %s",
				installation.OwnerNames(refs), loss),
			"Run `capaz takeover --apply` before you delete the Cluster or a part of it. "+
				"It needs no manifest, and takes that owner off the object")
	}
	return errors.Join(errs...)
}

// describeLoss says what follows if these of the user's own ASO objects are deleted.
func describeLoss(deleted []*unstructured.Unstructured) (Severity, string) {
	var inAzure, inKubernetes []string
	for _, o := range deleted {
		name := o.GetKind() + " " + o.GetName()
		inKubernetes = append(inKubernetes, name)
		if installation.DeletesInAzure(o) {
			inAzure = append(inAzure, name)
		}
	}
	switch {
	case len(inAzure) > 0:
		return Error, "and ASO then deletes in Azure: " + text.Several(inAzure)
	case len(inKubernetes) > 0:
		return Warning, "and these objects are lost, though their Azure resources stay: " + text.Several(inKubernetes)
	}
	return Warning, "and the ASO objects that refer to it stop working"
}

// hasOwnASO reports whether the CRDs serve an ASO that did not come with CAPZ.
func (d *doctor) hasOwnASO(ctx context.Context, crds []crd) (bool, error) {
	if len(crds) == 0 {
		return false, nil
	}
	operators, err := installation.Operators(ctx, d.client)
	return installation.HasOwnASO(operators), err
}

// unusedSecrets lists the leftover Secrets, except those that inline manifests sign in with or that capaz mounts.
func (d *doctor) unusedSecrets(ctx context.Context, installed []Manager) ([]installation.Leftover, error) {
	users, err := installation.ListASOManaged(ctx, d.client, d.namespace)
	if err != nil {
		return nil, err
	}
	// ASO's settings name the cloud and the default credential of every namespace, including those that were not read.
	settingsUsed := d.namespace != "" || len(users) > 0
	secrets, err := installation.Secrets(ctx, d.client, d.namespace)
	return slices.DeleteFunc(secrets, func(secret installation.Leftover) bool {
		return users.SignsInWith(secret) ||
			secret.Name == installation.ASOSettings && settingsUsed ||
			capazMounts(installed, secret)
	}), err
}

func capazMounts(installed []Manager, secret installation.Leftover) bool {
	return slices.ContainsFunc(installed, func(m Manager) bool {
		return m.Product != installation.CAPZ && m.deployment.Mounts(client.ObjectKeyFromObject(secret))
	})
}
