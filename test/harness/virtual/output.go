package virtual

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/reference"
)

// output is what the controllers of all processes have logged and written.
type output struct {
	mu     sync.Mutex
	lines  []string
	writes []Write
}

func (o *output) logger() logr.Logger {
	return funcr.NewJSON(func(line string) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.lines = append(o.lines, line)
	}, funcr.Options{})
}

// noteError logs an error, unless it is nil.
func (o *output) noteError(err error) {
	if err != nil {
		o.logger().Error(err, "The in-memory cluster failed")
	}
}

func (o *output) noteWrite(w Write) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.writes = append(o.writes, w)
}

// Log returns the lines that the controllers have logged since New, in JSON.
func (s *Stack) Log() []string {
	s.output.mu.Lock()
	defer s.output.mu.Unlock()
	return slices.Clone(s.output.lines)
}

// Errors returns those lines that are errors.
func (s *Stack) Errors() []string {
	return slices.DeleteFunc(s.Log(), func(line string) bool { return !strings.Contains(line, `"error":`) })
}

// Writes returns the controllers' writes to Kubernetes since New, events and refused ones included.
func (s *Stack) Writes() []Write {
	s.output.mu.Lock()
	defer s.output.mu.Unlock()
	return slices.Clone(s.output.writes)
}

// eventRecorder stores the events of a process for as long as it lives.
type eventRecorder struct{ process *process }

func (r eventRecorder) Event(obj runtime.Object, eventType, reason, message string) {
	s := r.process.stack
	about, err := reference.GetReference(scheme, obj)
	if err != nil || r.process.dead() {
		s.output.noteError(err)
		return
	}
	c := newClient(s.store)
	c.send = func(w Write, do func() error) error {
		s.output.noteWrite(w)
		return do()
	}
	s.output.noteError(c.Create(context.Background(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: about.Namespace, GenerateName: about.Name + "."},
		InvolvedObject: *about,
		Type:           eventType,
		Reason:         reason,
		Message:        message,
		Count:          1,
	}))
}

func (r eventRecorder) Eventf(obj runtime.Object, eventType, reason, format string, args ...any) {
	r.Event(obj, eventType, reason, fmt.Sprintf(format, args...))
}

func (r eventRecorder) AnnotatedEventf(
	obj runtime.Object, _ map[string]string, eventType, reason, format string, args ...any,
) {
	r.Eventf(obj, eventType, reason, format, args...)
}
