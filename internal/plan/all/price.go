package plan

import (
	"math"
	"strconv"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

func validPrice(stated *infrav1.Quantity) bool {
	rough := asFloat(stated)
	return rough == -1 || rough > 0 && rough <= math.MaxFloat32
}

func (p *problems) checkPrice(field string, stated *infrav1.Quantity) {
	if stated != nil && !validPrice(stated) {
		p.refuse(field, "is not a price: use one above zero, or -1 for the regular price")
	}
}

// price goes by way of the decimal text, since the approximate float has more digits than Azure takes.
func price(stated *infrav1.Quantity) *float64 {
	if !validPrice(stated) {
		return nil
	}
	exact, _ := strconv.ParseFloat(stated.DeepCopy().AsDec().String(), 64)
	return &exact
}
