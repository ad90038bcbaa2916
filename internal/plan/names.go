package plan

import (
	"regexp"
	"strconv"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// NameRule is what Azure accepts as the name of some type of resource.
type NameRule struct {
	Pattern   *regexp.Regexp
	MaxLength int
	// Description says what matches the pattern. In a message it follows the word "use".
	Description string
}

// The rules that several plans share.
var (
	ResourceName = NameRule{
		Pattern:     regexp.MustCompile(`^[a-zA-Z0-9]([-\w.]*\w)?$`),
		MaxLength:   80,
		Description: "letters, digits and -_. that start with a letter or digit and do not end with - or .",
	}
	NetworkName = NameRule{
		Pattern:     regexp.MustCompile(`^[a-zA-Z0-9][-\w.]*\w$`),
		MaxLength:   64,
		Description: "two or more " + ResourceName.Description,
	}
	GroupName = NameRule{
		Pattern:     regexp.MustCompile(`^[-\pL\pN_.()]*[-\pL\pN_()]$`),
		MaxLength:   90,
		Description: "letters, digits and -_.() that do not end with .",
	}
	RegionName = NameRule{
		Pattern:     regexp.MustCompile(`^[a-zA-Z0-9]+$`),
		MaxLength:   64,
		Description: "letters and digits, such as westeurope",
	}
)

// UpTo is the same rule with another maximum length.
func (r NameRule) UpTo(length int) NameRule {
	r.MaxLength = length
	return r
}

// CheckName checks a name that a field states, or that is derived from the field.
func (p *Problems) CheckName(path *field.Path, name string, rule NameRule) {
	if utf8.RuneCountInString(name) > rule.MaxLength || !rule.Pattern.MatchString(name) {
		p.Refuse(path, "gives %s, which Azure refuses: use %s (at most %d characters)",
			Quote(name), rule.Description, rule.MaxLength)
	}
}

// CheckOptionalName is CheckName for a name that may be empty.
func (p *Problems) CheckOptionalName(path *field.Path, name string, rule NameRule) {
	if name != "" {
		p.CheckName(path, name, rule)
	}
}

// Numbered appends a number to a name, unless the number is zero.
func Numbered(name string, n int) string {
	if n == 0 {
		return name
	}
	return name + "-" + strconv.Itoa(n)
}
