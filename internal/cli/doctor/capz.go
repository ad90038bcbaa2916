package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

const cleanUp = "Run `capaz takeover`, which prints how it would remove this safely, and then with --apply"

// capzInCharge holds also while its pod is down: nobody has retired it.
func (e *exam) capzInCharge() bool {
	installed, _ := e.installed() // the checks that need them report the error
	return slices.ContainsFunc(installed, func(m Manager) bool { return m.Product == installation.CAPZ && !m.scaledToZero() })
}

func (e *exam) checkLeftovers(ctx context.Context) error {
	installed, err := e.installed()
	if err != nil || e.capzInCharge() {
		return err
	}
	crds, crdsErr := e.crds()
	crds = slices.DeleteFunc(slices.Clone(crds), func(c crd) bool { return !installation.IsASOCRD(&c) })
	inUse, objectsErr := e.checkASOObjects(ctx, crds)
	own, ownErr := e.hasOwnASO(ctx, crds)
	unknown := errors.Join(crdsErr, objectsErr, ownErr)
	asoStays := inUse || own || unknown != nil

	components, componentsErr := installation.Components(ctx, e.client)
	secrets, secretsErr := e.unusedSecrets(ctx, installed)
	for _, left := range slices.Concat(components, secrets) {
		if left.Of == installation.CAPZ || !asoStays {
			e.foundLeftover(objectOf(left.Kind, left), left.Of)
		} else if inUse && left.Kind == "Deployment" {
			e.found(Info, "ASOInUse", objectOf(left.Kind, left), "it came with CAPZ, has objects that CAPZ did not make, and would be removed by a clusterctl upgrade",
				"Install an ASO of your own for those objects")
		}
	}
	if !asoStays {
		for _, c := range crds {
			e.foundLeftover(crdObject(c.Name), installation.ASO)
		}
	}
	return errors.Join(unknown, componentsErr, secretsErr)
}

func (e *exam) foundLeftover(object Object, of installation.Product) {
	e.found(Warning, "LeftBy"+string(of), object, "capaz has no use for it", cleanUp)
}

// checkASOObjects also reports whether ASO has work that did not come from CAPZ. That is asked of all namespaces.
func (e *exam) checkASOObjects(ctx context.Context, crds []crd) (inUse bool, unknown error) {
	if len(crds) == 0 {
		return false, nil
	}
	inline, unknown := installation.ReadInline(ctx, e.client, "")
	var made, foreign []*unstructured.Unstructured
	for _, c := range crds {
		served := c.servedKinds()
		if len(served) == 0 {
			unknown = errors.Join(unknown, fmt.Errorf("CRD %s serves no version, so it may have objects that cannot be seen", c.Name))
			continue
		}
		objects, err := installation.All(ctx, e.client, served[0])
		unknown = errors.Join(unknown, err)
		for _, o := range objects {
			if _, ofCAPZ := installation.MakerOf(o, inline); ofCAPZ {
				made = append(made, o)
			} else {
				foreign = append(foreign, o)
			}
		}
	}

	needed := installation.NeededBy(foreign, made)
	for _, o := range made {
		switch {
		case e.namespace != "" && o.GetNamespace() != e.namespace:
		case installation.DeletesInAzure(o):
			e.found(Error, "ASOStillManages", objectOf(o.GetKind(), o),
				"a running ASO would write to its Azure resource beside capaz, and delete the resource with this object",
				"Do not delete it, its owner or its CRD. "+cleanUp)
		case !needed[o.GetUID()] || !installation.Detached(o):
			e.foundLeftover(objectOf(o.GetKind(), o), installation.ASO)
		}
	}
	return len(foreign) > 0, errors.Join(unknown, e.checkKept(ctx, made, foreign, needed))
}

// hasOwnASO reports whether the CRDs serve an ASO that did not come with CAPZ.
func (e *exam) hasOwnASO(ctx context.Context, crds []crd) (own bool, err error) {
	if len(crds) > 0 {
		err = installation.EachHead(ctx, e.client, appsv1.SchemeGroupVersion.WithKind("Deployment"), func(head *metav1.PartialObjectMetadata) {
			own = own || head.Labels[installation.ProviderLabel] != installation.Provider
		}, client.MatchingFields{"metadata.name": installation.ASODeployment})
	}
	return own, err
}

// unusedSecrets spares those that inline manifests sign in with, and those that capaz mounts.
func (e *exam) unusedSecrets(ctx context.Context, installed []Manager) ([]installation.Leftover, error) {
	inline, err := installation.ReadInline(ctx, e.client, e.namespace)
	if err != nil {
		return nil, err
	}
	// ASO's settings are the credential of last resort and name the cloud, for every namespace.
	settingsUsed := e.namespace != "" || len(inline) > 0
	secrets, err := installation.Secrets(ctx, e.client, e.namespace)
	return slices.DeleteFunc(secrets, func(left installation.Leftover) bool {
		return inline.SignsInWith(left) || left.Name == installation.ASOSettings && settingsUsed || capazMounts(installed, left)
	}), err
}

func capazMounts(installed []Manager, secret installation.Leftover) bool {
	return slices.ContainsFunc(installed, func(m Manager) bool {
		return m.Product != installation.CAPZ && m.deployment.Mounts(client.ObjectKeyFromObject(secret))
	})
}
