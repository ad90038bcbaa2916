package plan

import (
	"math"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

func validPrice(stated *resource.Quantity) bool {
	rough := asFloat(stated)
	return rough == -1 || rough > 0 && rough <= math.MaxFloat32
}

func (p *problems) checkPrice(field string, stated *resource.Quantity) {
	if stated != nil && !validPrice(stated) {
		p.refuse(field, "is not a price: use one above zero, or -1 for the regular price")
	}
}

// price goes by way of the decimal text, since the approximate float has more digits than Azure takes.
func price(stated *resource.Quantity) *float64 {
	if !validPrice(stated) {
		return nil
	}
	exact, _ := strconv.ParseFloat(new(stated.DeepCopy()).AsDec().String(), 64)
	return &exact
}
