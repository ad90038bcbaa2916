package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// largestFile is twice the size of a dump of a thousand clusters.
const largestFile = 64 << 20

// ReadFile returns the text of a file, or of stdin for -. A byte order mark selects the encoding, as in the UTF-16
// that Windows PowerShell writes. An error does not name the file, because the callers do.
func ReadFile(file string, stdin io.Reader) ([]byte, error) {
	in := stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer opened.Close()
		in = opened
	}
	utf8 := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(utf8, largestFile+1))
	if len(data) > largestFile {
		return nil, fmt.Errorf("it is larger than %d MiB; split it", largestFile>>20)
	}
	return data, err
}
