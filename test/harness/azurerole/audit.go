package azurerole

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// Audit collects the requests of capaz. The zero value checks them against the repository's roles.
type Audit struct {
	Root Root

	mu   sync.Mutex
	seen map[request]bool
}

// Observe is for azuresim.Options. Polls are left out: whether one is made depends on timing, so they count with
// their write.
func (a *Audit) Observe(r azuresim.Request) {
	if r.Poll || r.Type == "" || !strings.HasPrefix(r.UserAgent, "capaz ") {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.seen == nil {
		a.seen = map[request]bool{}
	}
	for _, each := range requestsIn(r) {
		a.seen[each] = true
	}
}

// Check fails if the roles do not allow every request so far, and sets those that they do not aside for Learn.
func (a *Audit) Check() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	granted, err := a.Root.granted()
	if err != nil {
		return err
	}
	var refused []request
	var lines []string
	for r := range a.seen {
		if why := r.refusal(granted); why != nil {
			refused = append(refused, r)
			lines = append(lines, "  "+why.Error())
		}
	}
	if len(refused) == 0 {
		return nil
	}
	slices.Sort(lines)
	if err := write(filepath.Join(a.Root.refused(), rand.Text()), formatList(refused)); err != nil {
		return err
	}
	// The remedy comes first, since Gomega cuts a long message short.
	return fmt.Errorf("the roles in config/azure do not allow these requests of capaz. "+
		"If they are meant, run `make azure-roles`, which adds them with no need to test again, "+
		"and commit what it changes:\n%s", strings.Join(lines, "\n"))
}

func (r request) refusal(granted map[*role][]string) error {
	actions, roles, err := r.needs()
	for _, role := range roles {
		for _, action := range actions {
			if !slices.ContainsFunc(granted[role], func(has string) bool { return strings.EqualFold(has, action) }) {
				return fmt.Errorf("%q needs %s in %s", r, action, role.file)
			}
		}
	}
	return err
}
