package canonical

import "k8s.io/apimachinery/pkg/api/resource"

// Quantity returns q spelt by its value alone, so that 20Gi, 20480Mi and
// 21474836480 agree. API servers leave that spelling as it is.
func Quantity(q resource.Quantity) resource.Quantity {
	whole := q.Value()
	if q.CmpInt64(whole) != 0 {
		return *resource.NewMilliQuantity(q.MilliValue(), resource.DecimalSI)
	}
	if whole%(1<<20) == 0 || (whole%(1<<10) == 0 && whole%1000 != 0) {
		return *resource.NewQuantity(whole, resource.BinarySI)
	}
	return *resource.NewQuantity(whole, resource.DecimalSI)
}
