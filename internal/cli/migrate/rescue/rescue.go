// Package rescue ends the deletion of a namespace that has taken its own manager along.
//
// Nothing can be created in such a namespace, and its deletion cannot be called off. So the objects that the manager
// held are saved, released, and created again in a new namespace of the same name. They come back without their owners,
// so a manager neither builds nor deletes anything for them until someone gives them an owner or deletes them.
package rescue

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/text"
)

type rescue struct {
	*migrate.Session
	name string
	// clusterID tells this management cluster from others.
	clusterID string

	// deleted is the namespace while it is being deleted, and otherwise nil.
	deleted *migrate.Object
	// held are its objects that still have a finalizer of the manager's.
	held []*migrate.Object
	// backup has those too, and the ones that an earlier run has released.
	backup backup
	// present names the objects of the backup that did not have to be created.
	present []string
}

// Run rescues a namespace. The file at path carries its objects from one step, and from one run, to the next.
func Run(ctx context.Context, session *migrate.Session, namespace, path string) (migrate.Report, error) {
	r := &rescue{Session: session, name: namespace, backup: backup{path: path}}
	report, err := r.Run(ctx, []migrate.Step{
		{Name: "check", Title: "Check that the namespace is stuck", Plan: r.check},
		{Name: "save", Title: "Save what holds it", Plan: r.save},
		{Name: "release", Title: "Let it go", Plan: r.release},
		{Name: "restore", Title: "Create it again, with what was saved", Plan: r.restore},
	})
	if err == nil && !report.Stopped() {
		report.Notes = r.notes()
	}
	return report, err
}

func (r *rescue) save(context.Context) ([]migrate.Action, error) {
	if len(r.held) == 0 {
		return nil, nil
	}
	r.backup.add(r.deleted, r.held)
	r.backup.setDestination(r.clusterID)
	actions := []migrate.Action{r.write("save " + r.backup.path)}
	if r.deleted.GetAnnotations()[backupAnnotation] == r.backup.path {
		return actions, nil
	}
	return append(actions, r.Edit("name that file on the namespace", r.deleted, func(namespace *migrate.Object) error {
		migrate.Annotate(namespace, backupAnnotation, r.backup.path)
		return nil
	})), nil
}

func (r *rescue) write(what string) migrate.Action {
	return migrate.Action{What: what, Do: func(context.Context) error { return r.backup.write() }}
}

func (r *rescue) release(context.Context) (actions []migrate.Action, _ error) {
	if r.deleted == nil || r.backup.empty() {
		return nil, nil
	}
	for _, obj := range r.held {
		actions = append(actions, r.Edit("release "+migrate.Label(obj), obj, func(obj *migrate.Object) error {
			obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), installation.IsOurFinalizer))
			return nil
		}))
	}
	const remedy = "the rest is for other controllers to release: see that Cluster API runs, and that no Cluster in " +
		"the namespace is paused. Keep the backup, which is now the only copy of what was released"
	return append(actions, r.Await("namespace "+r.name+" has gone", remedy, r.remains)), nil
}

// remains says what the deleted namespace waits for, unless it has gone.
func (r *rescue) remains(ctx context.Context) ([]string, error) {
	var namespace corev1.Namespace
	err := r.Client.Get(ctx, client.ObjectKey{Name: r.name}, &namespace)
	if err != nil || namespace.UID != r.deleted.GetUID() {
		return nil, client.IgnoreNotFound(err)
	}
	left := []string{"Namespace " + r.name}
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			left = append(left, condition.Message)
		}
	}
	return left, nil
}

func (r *rescue) restore(ctx context.Context) (actions []migrate.Action, _ error) {
	if r.backup.empty() {
		return nil, nil
	}
	r.backup.setDestination("") // The file follows last, once all has been created.
	for _, saved := range r.backup.objects {
		if saved.GetKind() == kinds.AzureMachinePoolMachine.Name {
			continue // It has no record, and its pool makes it anew.
		}
		now := migrate.Reference(saved.GroupVersionKind(), saved)
		err := r.Refresh(ctx, now)
		switch {
		case installation.IgnoreNotServed(err) != nil:
			return nil, fmt.Errorf("reading %s: %w", migrate.Label(saved), err)
		case err != nil || now.GetUID() == saved.GetUID(): // In a dry run, the deleted one is still there.
			actions = append(actions, r.create(saved))
		case saved.GetNamespace() != "":
			r.present = append(r.present, migrate.Label(saved))
		}
	}
	return append(actions, r.write("mark "+r.backup.path+" as restored")), nil
}

// create keeps the manager's finalizers. Without its own, an object could be deleted and leave its resources unnoticed.
func (r *rescue) create(saved *migrate.Object) migrate.Action {
	obj := saved.DeepCopy()
	obj.SetOwnerReferences(nil) // The owners have gone, so the garbage collector would delete it.
	obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), func(f string) bool {
		return !installation.IsOurFinalizer(f)
	}))
	obj.SetDeletionTimestamp(nil)
	obj.SetDeletionGracePeriodSeconds(nil)
	obj.SetUID("")
	obj.SetResourceVersion("")
	obj.SetManagedFields(nil)
	delete(obj.Object, "status")
	return migrate.Action{What: "create " + migrate.Label(obj), Do: func(ctx context.Context) error {
		err := r.Client.Create(ctx, obj)
		var remedy string
		switch {
		case installation.IsNotServed(err), apierrors.IsMethodNotSupported(err):
			remedy = "its CRD has been deleted too, so install capaz again"
		case apierrors.IsForbidden(err):
			remedy = "lift what refuses it. If its CRD is being deleted, wait for that and install capaz again"
		case apierrors.IsInvalid(err): // A rule that came after the object applies to it only now.
			remedy = "correct it in " + r.backup.path
		default:
			return err
		}
		return stop(fmt.Sprintf("%s cannot be created: %v", migrate.Label(obj), err),
			remedy+". Keep the backup until this is done")
	}}
}

func (r *rescue) notes() []string {
	notes := []string{"Install capaz again. Kubernetes has deleted all else in the namespace, so first put back what " +
		"you had added, such as aso-controller-settings, and any reservations from your own backups."}
	var ownerless []string
	for _, obj := range r.backup.objects {
		hasRecord := func(info kinds.Info) bool { return info.Kind.Name == obj.GetKind() && info.HasRecord() }
		if slices.ContainsFunc(kinds.Ours, hasRecord) {
			ownerless = append(ownerless, migrate.Label(obj))
		}
	}
	if len(ownerless) > 0 {
		notes = append(notes, "These have lost their Cluster, and their resources go on running in Azure: "+
			text.Several(ownerless)+". `capaz doctor` lists them all. Once the manager runs, delete them to delete "+
			"the resources, or restore their Cluster to keep them.")
	}
	if len(r.present) > 0 {
		notes = append(notes, "These exist already, and are left as they are: "+text.Several(r.present)+".")
	}
	return append(notes, r.backup.path+" holds credentials. Delete it once the clusters are well.")
}
