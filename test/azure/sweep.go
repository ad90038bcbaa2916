package azure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// Mark starts the name of every group of a scenario, and is the tag that says when the scenario began.
const Mark = "capaz-test"

// NewName names a scenario's cluster and group. It is short, since AKS puts it twice in a name of 80 characters.
func NewName() string { return Mark + "-" + rand.String(8) }

// Stamp is the value of the tag.
func Stamp(began time.Time) string { return began.UTC().Format(time.RFC3339) }

// Choice picks among the groups of scenarios.
type Choice func(name string, began time.Time) bool

// Named picks one group.
func Named(wanted string) Choice {
	return func(name string, _ time.Time) bool { return name == wanted }
}

// BegunBefore picks the groups of scenarios that began before a time.
func BegunBefore(t time.Time) Choice {
	return func(_ string, began time.Time) bool { return began.Before(t) }
}

// Sweep deletes the chosen groups and waits until they have gone. Only a group with both the name and the tag
// of a scenario can be chosen. Azure finishes the deletions that it has accepted, even if ctx ends first.
func (s *Subscription) Sweep(ctx context.Context, chosen Choice, every time.Duration, progress io.Writer) error {
	for {
		groups, err := s.Groups(ctx)
		if err != nil {
			return err
		}
		groups = slices.DeleteFunc(groups, func(group azuresim.Resource) bool {
			began, err := time.Parse(time.RFC3339, group.Tags()[Mark])
			return err != nil || !strings.HasPrefix(group.Name(), Mark+"-") || !chosen(group.Name(), began)
		})
		if len(groups) == 0 {
			return nil
		}
		for _, group := range groups {
			if group.State() != "Deleting" {
				fmt.Fprintln(progress, "Deleting resource group", group.Name())
				_, refused := s.send(ctx, http.MethodDelete, address(group.ID()))
				err = errors.Join(err, refused)
			}
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("resource group %s is still being deleted: %w", groups[0].Name(), context.Cause(ctx))
		case <-time.After(every):
		}
	}
}
