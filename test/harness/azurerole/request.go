// Package azurerole derives the Azure roles in config/azure from the requests that capaz makes in tests.
//
// An Audit watches a simulator, and sets aside the requests that the roles do not allow. Learn adds those to
// requests.txt, and Generate turns that list into the roles.
package azurerole

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// request is all of a request that decides which rights it needs.
type request struct {
	on azuresim.Type
	// verb is the method, or the action of a POST.
	verb string
	// link, if set, is the type of a resource that the body names.
	link azuresim.Type
}

// requestsIn has the request itself, and one more for each of its links.
func requestsIn(r azuresim.Request) []request {
	requests := []request{{on: r.Type, verb: cmp.Or(r.Action, r.Method)}}
	// The same code writes either type of record, by the family of an address.
	if r.Type == azuresim.ARecords {
		requests = append(requests, request{on: azuresim.AAAARecords, verb: r.Method})
	}
	for _, link := range r.Links() {
		if link, checked := checkedLink(r.Type, link); checked {
			requests = append(requests, request{r.Type, requests[0].verb, link})
		}
	}
	return requests
}

func (r request) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", r.on, r.verb, r.link))
}

const listHeader = "# The requests of capaz in tests: a type, a method or action, and a type that the body names. " +
	"Written by `make azure-roles`.\n"

// readList takes a missing file for an empty list.
func readList(path string) (requests []request, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || strings.HasPrefix(line, "#"):
		case len(words) == 2:
			requests = append(requests, request{on: azuresim.Type(words[0]), verb: words[1]})
		case len(words) == 3:
			requests = append(requests, request{azuresim.Type(words[0]), words[1], azuresim.Type(words[2])})
		default:
			return nil, fmt.Errorf("%s: %q is not a request", path, line)
		}
	}
	return requests, nil
}

func formatList(requests []request) []byte {
	lines := make([]string, len(requests))
	for i, r := range requests {
		lines[i] = r.String() + "\n"
	}
	slices.Sort(lines)
	return []byte(listHeader + strings.Join(slices.Compact(lines), ""))
}
