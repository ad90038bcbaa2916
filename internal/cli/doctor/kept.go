package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/text"
)

const release = "Run `capaz takeover --apply` before you delete the Cluster or a part of it. " +
	"It needs no manifest, and takes that owner off the object"

// checkKept finds the ASO objects that a takeover leaves in place, and that would be collected along with a cluster.
func (e *exam) checkKept(
	ctx context.Context, made, foreign []*unstructured.Unstructured, needed map[types.UID]bool,
) (unknown error) {
	owners := installation.NewOwners(e.client, slices.Concat(made, foreign))
	isNeeded := func(o *unstructured.Unstructured) bool { return needed[o.GetUID()] }
	kept := slices.DeleteFunc(slices.Clone(made), func(o *unstructured.Unstructured) bool { return !isNeeded(o) })
	kept = append(kept, foreign...)
	for _, o := range kept {
		if e.namespace != "" && o.GetNamespace() != e.namespace {
			continue
		}
		refs, err := owners.InClusterAPI(ctx, o)
		if unknown = errors.Join(unknown, err); len(refs) == 0 {
			continue
		}
		// Of CAPZ's own objects, those that are not detached have a finding of their own.
		severity, loss := lossOf(slices.DeleteFunc(installation.WithDependents(o, kept), isNeeded))
		message := fmt.Sprintf("it is deleted along with %s, whatever the deletion policy, %s",
			installation.OwnerNames(refs), loss)
		e.found(severity, "ASOGoesWithCluster", objectOf(o.GetKind(), o), message, release)
	}
	return unknown
}

// lossOf says what it means that the user's own ASO objects are collected.
func lossOf(collected []*unstructured.Unstructured) (Severity, string) {
	var inAzure, inKubernetes []string
	for _, o := range collected {
		name := o.GetKind() + " " + o.GetName()
		if inKubernetes = append(inKubernetes, name); installation.DeletesInAzure(o) {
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
