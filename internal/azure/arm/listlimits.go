package arm

import (
	"crypto/sha256"
	"fmt"
	"io"
	"time"
)

// The limits on one list. A group with 10,000 machines has some 50,000 resources, and the list of its VMs
// has about 200 pages and 40 MiB.
const (
	maxPages        = 2_000
	maxItems        = 200_000
	maxListSize     = 128 << 20
	maxListDuration = 15 * time.Minute
)

// oversizeHold is how long something that is past a limit is not asked for again.
const oversizeHold = 5 * time.Minute

const (
	endlessList    = "EndlessList"
	answerTooLarge = "AnswerTooLarge"
)

func oversize(code, format string, args ...any) *Error {
	return &Error{
		Class: Outage, Code: code, Message: fmt.Sprintf(format, args...), RetryAfter: oversizeHold, oversize: true,
		Remedy: "This is retried every 5 minutes; if it lasts, check any proxy between the manager and Azure.",
	}
}

func tooLarge() *Error {
	return oversize(answerTooLarge, "An answer from Azure is over capaz's limit of %d MiB.", maxBodySize>>20)
}

// listUsage is how much of one list has been read.
type listUsage struct {
	began time.Time
	// links has a hash of each page's link, which can be kilobytes long.
	links        map[[sha256.Size]byte]bool
	items, bytes int
	// itemBytes have been read since the last item. The decoder holds them all.
	itemBytes int
}

func newListUsage(now time.Time) *listUsage {
	return &listUsage{began: now, links: map[[sha256.Size]byte]bool{}}
}

// addPage is called before a page is asked for.
func (u *listUsage) addPage(link string, now time.Time) error {
	hash := sha256.Sum256([]byte(link))
	switch {
	case u.links[hash]:
		return oversize(endlessList, "The pages of a list link to each other in a circle.")
	case len(u.links) == maxPages:
		return oversize(endlessList, "A list did not end within capaz's limit of %d pages.", maxPages)
	case now.Sub(u.began) > maxListDuration:
		return oversize(endlessList,
			"A list did not end within capaz's limit of %.0f minutes.", maxListDuration.Minutes())
	}
	u.links[hash] = true
	u.itemBytes = 0
	return nil
}

func (u *listUsage) addItem() error {
	u.items++
	u.itemBytes = 0
	if u.items > maxItems {
		return oversize(endlessList, "A list did not end within capaz's limit of %d items.", maxItems)
	}
	return nil
}

// limitedPage is the body of a page. Reading it fails once the list or one item is past its limit.
type limitedPage struct {
	*listUsage
	body io.Reader
}

func (u limitedPage) Read(p []byte) (int, error) {
	switch {
	case u.bytes > maxListSize:
		return 0, oversize(endlessList, "A list did not end within capaz's limit of %d MiB.", maxListSize>>20)
	case u.itemBytes > maxBodySize:
		return 0, tooLarge()
	}
	n, err := u.body.Read(p[:min(len(p), 1<<20)]) // A larger read could get far past a limit.
	u.bytes += n
	u.itemBytes += n
	return n, err
}
