package rescue

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// destinationAnnotation is on the Namespace in a file, until its objects have been restored. It has the ID of their
// management cluster.
const destinationAnnotation = "infrastructure.cluster.x-k8s.io/capaz-rescue-destination"

// backup is a file with a Namespace and then its objects, in the order in which they are to be created.
type backup struct {
	path    string
	objects []*migrate.Object
}

func (b *backup) empty() bool { return len(b.objects) == 0 }

func (b *backup) namespace() *migrate.Object { return b.objects[0] }

// destination is the ID of the management cluster that waits for the objects, or empty if it has them back.
func (b *backup) destination() string { return b.namespace().GetAnnotations()[destinationAnnotation] }

func (b *backup) setDestination(id string) {
	migrate.Annotate(b.namespace(), destinationAnnotation, id)
}

// read leaves the backup empty if there is no file. It refuses any other file than a backup of that namespace, which
// the rescue would otherwise apply or replace.
func (b *backup) read(namespace string) error {
	file, err := os.Open(b.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()

	// The decoder's errors are not shown, because they can quote a credential.
	foreign := stop(fmt.Sprintf("%s is not a backup of namespace %s", b.path, namespace),
		"name another file with --backup")
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		obj := new(migrate.Object)
		err := decoder.Decode(obj)
		switch {
		case errors.Is(err, io.EOF) && !b.empty():
			return nil
		case err != nil, obj.GetUID() == "",
			b.empty() && (obj.GroupVersionKind() != installation.NamespaceKind || obj.GetName() != namespace),
			!b.empty() && obj.GetNamespace() != namespace:
			return foreign
		}
		b.objects = append(b.objects, obj)
	}
}

// add enters the objects of a namespace, in place of earlier copies.
func (b *backup) add(namespace *migrate.Object, objects []*migrate.Object) {
	if b.empty() {
		b.objects = []*migrate.Object{namespace.DeepCopy()}
		migrate.Annotate(b.namespace(), backupAnnotation, "")
	}
	for _, obj := range objects {
		i := slices.IndexFunc(b.objects, func(saved *migrate.Object) bool { return saved.GetUID() == obj.GetUID() })
		if i < 0 {
			b.objects = append(b.objects, obj.DeepCopy())
		} else {
			b.objects[i] = obj.DeepCopy()
		}
	}
}

// write replaces the file in one step, and returns once that is on disk, because the file is about to be the only copy.
func (b *backup) write() error {
	if err := migrate.Save(b.path, b.objects, os.Rename); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(b.path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
