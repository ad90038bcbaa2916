package plan

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// The paths at which the fields of every kind begin.
var (
	SpecPath = field.NewPath("spec")
	NamePath = field.NewPath("metadata", "name")
)

// Subject begins a message about something other than the object's own fields, such as "the Cluster's spec" or a
// resource in Azure.
func Subject(words string) *field.Path { return field.NewPath(words) }

// Quote quotes a user's value in a message. It cuts a long one, so that the message has room for the remedy.
func Quote(value string) string {
	const longest = 90
	return truncate(strconv.Quote(truncate(value, longest)), longest+len(`""`))
}

func sentence(subject *field.Path, format string, args ...any) string {
	return truncate(subject.String()+" "+fmt.Sprintf(format, args...), text.LongestMessage)
}

func truncate(value string, limit int) string {
	const ellipsis = "..."
	if len(value) <= limit {
		return value
	}
	return strings.ToValidUTF8(value[:limit-len(ellipsis)], "") + ellipsis
}
