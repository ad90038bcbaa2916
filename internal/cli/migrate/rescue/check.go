package rescue

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// backupAnnotation tells a later run that some objects may be only in a file, and names that.
const backupAnnotation = "infrastructure.cluster.x-k8s.io/capaz-rescue-backup"

// check reads the namespace and the backup. If it stops, it leaves the other steps nothing to plan.
func (r *rescue) check(ctx context.Context) (_ []migrate.Action, err error) {
	defer func() {
		if err != nil {
			r.deleted, r.held, r.backup.objects = nil, nil, nil
		}
	}()
	if err := r.backup.read(r.name); err != nil {
		return nil, err
	}
	// Kubernetes gives a cluster no ID, but this namespace lives as long as the cluster does.
	var system corev1.Namespace
	if err := r.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return nil, err
	}
	r.clusterID = string(system.UID)

	namespace := migrate.Reference(installation.NamespaceKind, &metav1.ObjectMeta{Name: r.name})
	if err := r.Refresh(ctx, namespace); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if namespace.GetDeletionTimestamp() != nil {
		r.deleted = namespace
		return nil, r.checkDeleted(ctx)
	}
	return nil, r.checkUnrestored()
}

// checkUnrestored lets only an unfinished rescue of this management cluster go on. Any other file would bring back what
// has since been deleted, or copy credentials and records to where they do not belong.
func (r *rescue) checkUnrestored() error {
	problem := "no namespace " + r.name + " is being deleted, and "
	switch {
	case r.backup.empty():
		return stop(problem+"there is no file "+r.backup.path,
			"correct the name. To carry on with a rescue, name its file with --backup")
	case r.backup.destination() == "":
		return stop(problem+r.backup.path+" has been restored already",
			"that file holds credentials, so delete it once the clusters are well")
	case r.backup.destination() != r.clusterID:
		return stop(problem+r.backup.path+" is from another management cluster", "name that one with --context")
	}
	return nil
}

func (r *rescue) checkDeleted(ctx context.Context) error {
	switch earlier := r.deleted.GetAnnotations()[backupAnnotation]; {
	case !r.backup.empty() && r.backup.namespace().GetUID() != r.deleted.GetUID():
		return stop(r.backup.path+" is from another deletion of this namespace",
			"move that file away, or name a new one with --backup")
	case r.backup.empty() && earlier != "":
		return stop("an earlier run has saved objects in "+earlier+", and there is no file "+r.backup.path,
			"run this in the same folder, or name that file with --backup. If it is lost, run: kubectl annotate "+
				"namespace "+r.name+" "+backupAnnotation+"-")
	}
	if err := r.checkNoManager(ctx); err != nil {
		return err
	}

	held, err := installation.Held(ctx, r.Client, r.name)
	if err != nil {
		return err
	}
	for _, metadata := range held {
		obj := migrate.Reference(metadata.GroupVersionKind(), metadata)
		if err := r.Refresh(ctx, obj); err != nil {
			return fmt.Errorf("reading %s: %w", migrate.Label(obj), err)
		}
		r.held = append(r.held, obj)
	}
	if len(r.held) == 0 && r.backup.empty() {
		return stop("nothing of capaz's holds namespace "+r.name,
			"see what it waits for with: kubectl describe namespace "+r.name)
	}
	return nil
}

// checkNoManager stops if a manager could still act on the objects. It could delete in Azure what is being saved, and
// it finishes the deletion by itself.
func (r *rescue) checkNoManager(ctx context.Context) error {
	search := installation.SearchManagers(ctx, r.Client, "")
	if err := cmp.Or(search.Err, search.Refusal); err != nil {
		return fmt.Errorf("looking for managers: %w", err)
	}
	leases, err := installation.HeldLeaseKeys(ctx, r.Client)
	if err != nil {
		return fmt.Errorf("looking for managers: %w", err)
	}
	for _, m := range search.Found {
		if m.Empties(r.name) {
			return stop(fmt.Sprintf("Deployment %s/%s handles this namespace", m.Namespace, m.Name),
				"see that it runs, and it finishes the deletion. `capaz doctor` says what it waits for")
		}
		if own, elects := m.Lease(); elects && !m.Handles(r.name) {
			leases = slices.DeleteFunc(leases, func(lease client.ObjectKey) bool { return lease == own })
		}
	}

	// The Deployment can go before its pod, and a manager outside the cluster has only a lease.
	var signs []string
	for _, lease := range leases {
		signs = append(signs, "Lease "+lease.String())
	}
	err = installation.Each(ctx, r.Client, corev1.SchemeGroupVersion.WithKind("Pod"), func(pod *corev1.Pod) {
		if installation.MayRun(pod) && installation.ContainerOf(pod.Spec).Name != "" {
			signs = append(signs, "Pod "+pod.Name)
		}
	}, client.InNamespace(r.name))
	if err == nil && len(signs) > 0 {
		return stop("a manager may still be at work: "+text.Several(signs),
			"wait half a minute for its pod to end and its lease to expire. If it runs outside the cluster, stop it")
	}
	return err
}

func stop(problem, remedy string) error { return migrate.Stops{{Problem: problem, Remedy: remedy}} }
