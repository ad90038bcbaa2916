package topology

import (
	"math"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
)

// arguments have the types that their function declares. Those of a variadic parameter are one list.
type arguments []any

func (a arguments) text(i int) string    { return reflect.ValueOf(a[i]).String() }
func (a arguments) number(i int) int     { return int(reflect.ValueOf(a[i]).Int()) }
func (a arguments) length(i int) float64 { return float64(len(a.text(i))) }
func (a arguments) size(i int) float64   { return float64(sizeOf(a[i])) }

func (a arguments) items(i int) float64 {
	if list := reflect.ValueOf(a[i]); list.Kind() == reflect.Slice {
		return float64(list.Len())
	}
	return 1
}

// count is how often one text occurs in another.
func (a arguments) count(part, whole int) float64 {
	return float64(strings.Count(a.text(whole), a.text(part)))
}

// extraCost is paid in advance by the functions whose result or work can be far more than their arguments.
func extraCost(function string, a arguments) float64 {
	switch name := strings.ToLower(strings.TrimPrefix(function, "must")); name {
	case "repeat":
		return float64(a.number(0)) * a.length(1)
	case "indent", "nindent":
		return float64(a.number(0)) * float64(strings.Count(a.text(1), "\n")+1)
	case "until":
		return countingCost(0, a.number(0), 1)
	case "untilstep":
		return countingCost(a.number(0), a.number(1), a.number(2))
	case "seq":
		return seqCost(a)
	case "printf":
		return printfCost(a)
	case "replace":
		return a.count(0, 2) * a.length(1)
	case "split", "splitlist", "splitn":
		return a.count(0, len(a)-1) * stepCost
	case "join":
		return a.length(0) * a.items(1)
	case "trimall":
		return a.length(0) * a.length(1)
	case "uniq":
		return a.items(0) * a.size(0)
	case "without":
		return a.items(0) * a.size(1)
	case "regexmatch", "regexfind", "regexfindall", "regexsplit":
		return matchingCost(a)
	case "regexreplaceall", "regexreplaceallliteral":
		return matchingCost(a) + (a.length(1)+1)*a.length(2)
	}
	return 0
}

// countingCost is infinite where the counter could overflow, and so never reach its end.
func countingCost(start, stop, step int) float64 {
	from, to, by := float64(start), float64(stop), math.Abs(float64(step))
	if math.Abs(to)+by > 1<<53 {
		return math.Inf(1)
	}
	return math.Abs(to-from) / max(by, 1) * stepCost
}

func seqCost(a arguments) float64 {
	switch n, _ := a[0].([]int); len(n) {
	case 1:
		return countingCost(1, n[0], 1)
	case 2:
		return countingCost(n[0], n[1], 1)
	case 3:
		return countingCost(n[0], n[2], n[1])
	}
	return 0
}

var (
	verbOptions = regexp.MustCompile(`%[^a-zA-Z%]*`)
	widths      = regexp.MustCompile(`\d+|\*`)
)

// printfCost allows for a width, which applies to each item of a list, and for an argument that is printed again.
func printfCost(a arguments) (cost float64) {
	values, _ := a[1].([]any)
	size := a.size(1)
	widestValue := 0.0
	for _, value := range values {
		if n := reflect.ValueOf(value); n.CanInt() {
			widestValue = max(widestValue, math.Abs(float64(n.Int())))
		}
	}
	for _, options := range verbOptions.FindAllString(a.text(0), -1) {
		for _, text := range widths.FindAllString(options, -1) {
			width, _ := strconv.ParseFloat(text, 64) // Too many digits give infinity.
			if text == "*" {
				width = widestValue
			}
			cost += (1 + width/safeyaml.NodeSize) * size
		}
	}
	return cost
}

// matchingCost goes by the compiled pattern, in which x{1000} is a thousand steps. Finding every match can
// take the square of the text's length.
func matchingCost(a arguments) float64 {
	const longestPattern = 1 << 10
	if a.length(0) > longestPattern {
		return math.Inf(1)
	}
	pattern, err := syntax.Parse(a.text(0), syntax.Perl)
	if err != nil {
		return 0 // The function itself reports the error.
	}
	return stepsIn(pattern)*(a.length(1)+stepCost) + a.length(1)*a.length(1)/stepCost
}

func stepsIn(pattern *syntax.Regexp) float64 {
	steps := float64(1 + len(pattern.Rune))
	for _, part := range pattern.Sub {
		steps += stepsIn(part)
	}
	return steps * float64(max(1, pattern.Min, pattern.Max))
}
