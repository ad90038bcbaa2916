package plan

import (
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Limits that many fields share. They are Azure's, or above them.
const (
	MaxListLength        = 1024
	MaxDescriptionLength = 140
)

// Problems keeps the first thing that is wrong with a spec. A problem does not stop the plan, because a deletion needs
// the names in a spec however bad the rest of it is.
type Problems struct{ err error }

// Err is the first problem, or nil.
func (p *Problems) Err() error { return p.err }

// Fail reports an error, which may be nil.
func (p *Problems) Fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Refuse reports an invalid field. The text continues a sentence that the path begins, and ends with the remedy.
func (p *Problems) Refuse(path *field.Path, format string, args ...any) {
	p.Fail(outcome.Block(infrav1.InvalidSpecReason, "%s", sentence(path, format, args...)))
}

// AtMost checks the number of entries in a list or map.
func (p *Problems) AtMost(path *field.Path, count, limit int) {
	if count > limit {
		p.Refuse(path, "has %d entries: keep at most %d", count, limit)
	}
}

// NoLongerThan checks the length of a text.
func (p *Problems) NoLongerThan(path *field.Path, length, limit int) {
	if length > limit {
		p.Refuse(path, "is over %d characters: shorten it", limit)
	}
}

// Between checks that a number lies in a range, which includes both ends.
func (p *Problems) Between(path *field.Path, value, lowest, highest int) {
	if value < lowest || value > highest {
		p.Refuse(path, "is %d: use a value from %d to %d", value, lowest, highest)
	}
}

// Required checks that a text is not empty.
func (p *Problems) Required(path *field.Path, value string) {
	if value == "" {
		p.Refuse(path, "is empty: set it")
	}
}

// CheckAddress checks an IP address.
func (p *Problems) CheckAddress(path *field.Path, value string) {
	if address, err := netip.ParseAddr(value); err != nil || address.Zone() != "" {
		p.Refuse(path, "is %s: use an IP address, such as 10.0.0.100", Quote(value))
	}
}

// CheckRange checks a CIDR range.
func (p *Problems) CheckRange(path *field.Path, cidr string) {
	if _, err := netip.ParsePrefix(cidr); err != nil {
		p.Refuse(path, "is %s: use a CIDR range, such as 10.1.0.0/16", Quote(cidr))
	}
}

// CheckRanges checks a list of CIDR ranges.
func (p *Problems) CheckRanges(path *field.Path, cidrs []string) {
	p.AtMost(path, len(cidrs), MaxListLength)
	for i, cidr := range cidrs {
		p.CheckRange(path.Index(i), cidr)
	}
}

// CheckResourceID checks the ID of an Azure resource, and returns it.
func (p *Problems) CheckResourceID(path *field.Path, value string) arm.ID {
	const form = "/subscriptions/ID/resourceGroups/GROUP/providers/NAMESPACE/TYPE/NAME"
	id, err := arm.ParseID(value)
	if err != nil {
		p.Refuse(path, "is %s: use a resource ID, %s", Quote(value), form)
	}
	return id
}

// Distinct returns a check that refuses a value if it is reserved or was checked before. The check ignores case.
func (p *Problems) Distinct(reserved ...string) func(path *field.Path, value string) {
	taken := map[string]bool{}
	for _, value := range reserved {
		taken[strings.ToLower(value)] = true
	}
	return func(path *field.Path, value string) {
		if taken[strings.ToLower(value)] {
			p.Refuse(path, "repeats %s: give each entry its own", Quote(value))
		}
		taken[strings.ToLower(value)] = true
	}
}

// OneOf checks an enumeration. The empty value passes only if it is listed.
func OneOf[T ~string](p *Problems, path *field.Path, value T, allowed ...T) {
	if slices.Contains(allowed, value) {
		return
	}
	var choices []string
	for _, choice := range allowed {
		if choice != "" {
			choices = append(choices, string(choice))
		}
	}
	p.Refuse(path, "is %s: use %s", Quote(string(value)), strings.Join(choices, " or "))
}
