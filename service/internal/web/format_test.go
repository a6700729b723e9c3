package web_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/berth/service/preview"
	"example.com/berth/service/servicetest"
)

func TestPercentagesReadAsTheServerWritesThem(t *testing.T) {
	shares := []float64{0, 1e-300, 1e-13, 1e-6, 0.0009996, 0.009996, 0.09996, 0.999, 0.9991, 1 - 1e-9, 1 - 1e-15, 1, 1.5, 12.345}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 4096 {
		shares = append(shares, float64(i)/4096, float64(i)/20000, math.Pow(10, -7*random.Float64()))
	}
	list, err := json.Marshal(shares)
	if err != nil {
		t.Fatal(err)
	}
	p := open(t, servicetest.Start(t).URL)
	got := eval[[]string](p, `import("./page/lib/format.js").then(({percent}) => %s.map(percent))`, list)
	for i, share := range shares {
		if want := preview.Percent(share); got[i] != want {
			t.Errorf("the page writes %v as %s, and the server as %s", share, got[i], want)
		}
	}
}
