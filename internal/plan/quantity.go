package plan

import (
	"math"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// Float is the approximate value of a quantity, or zero for nil.
func Float(quantity *infrav1.Quantity) float64 {
	if quantity == nil {
		return 0
	}
	return quantity.AsApproximateFloat64()
}

// Price is the highest price of a spot VM as Azure takes it, or nil if it is unset or invalid. It is parsed from the
// decimal text, because the approximate float has more digits than Azure accepts.
func Price(stated *infrav1.Quantity) *float64 {
	if !validPrice(stated) {
		return nil
	}
	exact, _ := strconv.ParseFloat(stated.DeepCopy().AsDec().String(), 64)
	return &exact
}

// CheckPrice checks the highest price of a spot VM, which may be nil.
func (p *Problems) CheckPrice(path *field.Path, stated *infrav1.Quantity) {
	if stated != nil && !validPrice(stated) {
		p.Refuse(path, "is not a price: use one above zero, or -1 for the regular price")
	}
}

func validPrice(stated *infrav1.Quantity) bool {
	price := Float(stated)
	return price == -1 || price > 0 && price <= math.MaxFloat32
}
