package arm

import (
	"regexp"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// maxSummaryLength leaves room in a 400-character condition for the resource, the code and the remedy.
const maxSummaryLength = 200

// trims remove, in order, what is long, what differs between attempts and what could be a secret.
var trims = []struct {
	match *regexp.Regexp
	with  string
}{
	{regexp.MustCompile(`\s+`), " "},
	{
		regexp.MustCompile(
			`(?i) ?(Diagnostic information|Trace ID|Correlation ID|Request ID|Activity ID|Timestamp):.*`),
		"",
	},
	{
		regexp.MustCompile(`(?i) ?(For more (details|information)|To learn (more|how)|More information|Read more|` +
			`Please (see|read|visit)|See (https?://|aka\.ms)|Submit a request|If access was recently|` +
			`The call can be retried).*`),
		"",
	},
	{
		regexp.MustCompile(`(?i)Operation could not be completed as it results in exceeding approved`),
		"It would exceed the",
	},
	{regexp.MustCompile(`(?i) Additional details - (Deployment Model: [^,]*, )?`), " "},
	{regexp.MustCompile(`(?i), (Current Usage|\(Minimum\) New Limit Required): \d+`), ""},
	{regexp.MustCompile(`(?i) with object id '[^']*'`), ""},
	{regexp.MustCompile(`(?i)does not have authorization to perform action`), "may not"},
	{regexp.MustCompile(`(?i) \([0-9a-f-]{36}\)`), ""},
	{
		regexp.MustCompile(`(?i)Policy identifiers: .*?"policyAssignment":\s*\{[^}]*?"name":\s*"([^"]*)".*`),
		"Assignment: $1.",
	},
	{regexp.MustCompile(`(?i)/subscriptions/[^/ ]+/resourceGroups/[^/ ]+/providers/[^/ ]+/`), ""},
	{regexp.MustCompile(`(?i)/subscriptions/[^/ ]+/resourceGroups/`), "resourceGroups/"},
	// Long runs of base64 are custom data, keys or tokens that Azure has quoted back.
	{regexp.MustCompile(`[A-Za-z0-9+=]{64,}[A-Za-z0-9+/=]*`), "[removed]"},
}

// Summarize cuts one of Azure's messages down to the part that tells what is wrong.
func Summarize(message string) string {
	message = text.Printable(message)
	for _, trim := range trims {
		message = trim.match.ReplaceAllString(message, trim.with)
	}
	message = strings.TrimSpace(message)
	if runes := []rune(message); len(runes) > maxSummaryLength {
		return string(runes[:maxSummaryLength-1]) + "…"
	}
	return strings.TrimRight(message, ".,;: ") + "."
}
