package preview

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestRoundingAgreesWithText(t *testing.T) {
	r, numbers := rand.New(rand.NewPCG(1, 2)), []float64{0, -1.25, 0.125, math.Inf(1), math.SmallestNonzeroFloat64}
	for power := -30; power <= 30; power++ {
		numbers = append(numbers, math.Pow10(power), math.Nextafter(math.Pow10(power), 0))
		for range 100 {
			numbers = append(numbers, math.Pow(10, float64(power)+r.Float64()))
		}
	}
	for _, number := range numbers {
		for _, digits := range []int{2, 3, 9, 12} {
			want, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', digits, 64), 64)
			if got := roundTo(number, digits); got != want {
				t.Errorf("%v to %d digits is %v, want %v", number, digits, got, want)
			}
		}
	}
}
