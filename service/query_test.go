package service

import (
	"maps"
	"net/url"
	"slices"
	"testing"
)

// The generated routes read the query again with net/url, so the two must agree.
func FuzzQueryAgreesWithTheLibrary(f *testing.F) {
	operations, err := readOperations()
	if err != nil {
		f.Fatal(err)
	}
	for _, raw := range []string{
		"set=a&key=b", "set=a&&key&key=%ff+x&k%65y==&", "set=a&key=b;c", "set=a&key=%", "set=a&key=b&%=1",
		"set=a&key=b&version=1&replicas=2&exclude=c&algorithm=ring&compare=3&details=true&encoding=base64&exclude=d&key=e",
	} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		query := parsedQueries.Get().(*parsedQuery)
		defer query.release()
		if query.parse(raw, operations["GET /locate"]) != nil {
			return
		}
		if want, err := url.ParseQuery(raw); err != nil || !maps.EqualFunc(query.values, want, slices.Equal) {
			t.Errorf("%q gives %q, and net/url gives %q, %v", raw, query.values, want, err)
		}
	})
}

func FuzzActivationIsCheckedOrRefused(f *testing.F) {
	f.Add([]byte(`{"version": 2, "expect": 1, "max_moved": 0.5, "comment": "x"}`))
	f.Add([]byte(`{"rollback": true}`))
	f.Add([]byte(`{"version": null}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := parseActivation(body)
		if err != nil {
			if problem := problemOf(err); problem.Status/100 != 4 {
				t.Errorf("%q gives %+v", body, problem)
			}
		} else if budget := valueOr(request.MaxMoved, 0); request.Rollback == (valueOr(request.Version, 0) > 0) || budget < 0 || budget > 1 {
			t.Errorf("%q is taken as %+v", body, request)
		}
	})
}
