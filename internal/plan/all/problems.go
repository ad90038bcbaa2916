package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

const (
	longestMessage = 399
	longestQuote   = 90
)

// problems keeps the first thing wrong with a spec and lets the work go on, because deletion needs
// the names in a spec however bad the rest of it is.
type problems struct {
	err error
	// wording, if set, turns what is said of a machine into what is meant of a pool.
	wording *strings.Replacer
}

func (p *problems) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// refuse reports a field. The text goes on from the field's path, and ends with the remedy.
func (p *problems) refuse(field, format string, args ...any) {
	p.fail(outcome.Block(infrav1.InvalidSpecReason, "%s", p.sentence(field, format, args...)))
}

func (p *problems) atMost(field string, count, most int) {
	if count > most {
		p.refuse(field, "has %d entries: keep at most %d", count, most)
	}
}

func (p *problems) between(field string, value, least, most int) {
	if value < least || value > most {
		p.refuse(field, "is %d: use a value from %d to %d", value, least, most)
	}
}

func (p *problems) required(field, value string) {
	if value == "" {
		p.refuse(field, "is empty: set it")
	}
}

func (p *problems) address(field, text string) {
	if address, err := netip.ParseAddr(text); err != nil || address.Zone() != "" {
		p.refuse(field, "is %s: use an IP address, such as 10.0.0.100", quote(text))
	}
}

func (p *problems) ranges(field string, cidrs []string) {
	p.atMost(field, len(cidrs), mostListed)
	for i, cidr := range cidrs {
		if _, err := netip.ParsePrefix(cidr); err != nil {
			p.refuse(item(field, i), "is %s: use a CIDR range, such as 10.1.0.0/16", quote(cidr))
		}
	}
}

func (p *problems) resourceID(field, text string) arm.ID {
	id, err := arm.ParseID(text)
	if err != nil {
		p.refuse(field, "is %s: use a resource ID, /subscriptions/ID/resourceGroups/GROUP/providers/NAMESPACE/TYPE/NAME", quote(text))
	}
	return id
}

// distinct returns a check that refuses a value it was given before, in any case.
func (p *problems) distinct() func(field, value string) {
	taken := map[string]bool{}
	return func(field, value string) {
		if taken[strings.ToLower(value)] {
			p.refuse(field, "repeats %s: give each entry its own", quote(value))
		}
		taken[strings.ToLower(value)] = true
	}
}

// oneOf checks an enumeration. The empty value passes only if it is listed.
func oneOf[T ~string](p *problems, field string, value T, allowed ...T) {
	if slices.Contains(allowed, value) {
		return
	}
	var choices []string
	for _, choice := range allowed {
		if choice != "" {
			choices = append(choices, string(choice))
		}
	}
	p.refuse(field, "is %s: use %s", quote(string(value)), strings.Join(choices, " or "))
}

func (p *problems) sentence(field, format string, args ...any) string {
	if p.wording != nil {
		field, format = p.wording.Replace(field), p.wording.Replace(format)
	}
	return clip(field+" "+fmt.Sprintf(format, args...), longestMessage)
}

// quote keeps a user's text from crowding the remedy out of a message.
func quote(text string) string { return clip(strconv.Quote(clip(text, longestQuote)), longestQuote+2) }

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len("...")], "") + "..."
}

func item(list string, i int) string { return list + "[" + strconv.Itoa(i) + "]" }
