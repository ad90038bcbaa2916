package record

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

const (
	// largest leaves the rest of Kubernetes' 256 KiB for annotations to kubectl's copy of the manifest.
	largest = 128 << 10
	// envelopeSize covers the annotation's name, the envelope, and the other annotations that come with it.
	envelopeSize = 512

	// Every record is decoded and indexed, whoever wrote it. These limits keep a small annotation from costing the
	// manager much memory or time.
	largestUnpacked = 4 << 20
	mostIDText      = 512 << 10
	mostIDSegments  = 24
)

func tooLarge() error {
	return outcome.Block(infrav1.InvalidSpecReason,
		"the spec names more resources, rules and tags than the record can list in its %d KiB, or beside the object's "+
			"other annotations; use fewer or shorter names, or kubectl apply --server-side", largest>>10)
}

// roomTakenOn returns how much of the record's room the object's other annotations have taken.
func roomTakenOn(obj metav1.Object) int {
	taken := envelopeSize
	for name, value := range obj.GetAnnotations() {
		if name != infrav1.RecordAnnotation {
			taken += len(name) + len(value)
		}
	}
	return max(0, taken+largest-validation.TotalAnnotationSizeLimitB)
}

// CheckRoom halts unless the record fits on its object with a quarter to spare, for what is noted later.
func (r *Record) CheckRoom() error {
	_, _, err := r.encode((largest - r.roomTaken) * 3 / 4)
	return err
}

func (s stored) withinLimits() bool {
	prefix := s.prefix()
	prefixSegments := strings.Count(prefix, "/")
	text := 0
	for path := range s.Resources {
		segments := strings.Count(path, "/")
		text += len(path)
		if isRelative(path) {
			text += len(prefix)
			segments += prefixSegments
		}
		if text > mostIDText || segments > mostIDSegments {
			return false
		}
	}
	return true
}
