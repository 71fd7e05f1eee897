package jenkins

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
)

func FuzzOnlyABareNumberNamesABackup(f *testing.F) {
	for _, output := range []string{"7\r\n", "-1", "0", "", "latest: 7", "4611686018427387904"} {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		number, err := new(sidecar).parseLatest(output)
		printed := strings.TrimSpace(output)
		// Taking anything else for "none" would start Jenkins without its history.
		if err == nil && (number > math.MaxInt64/2 || (number == 0) != (printed == "-1") || number > 0 && strings.TrimLeft(printed, "0") != strconv.FormatUint(number, 10)) {
			t.Fatalf("%q is read as %d", output, number)
		}
	})
}

func FuzzAQuotasRefusalIsReadAmongAnyText(f *testing.F) {
	f.Add(`pods "a" is forbidden: `, uint32(1500), uint32(500), uint32(2000))
	f.Fuzz(func(t *testing.T, before string, requested, used, limited uint32) {
		if strings.Contains(before, "exceeded quota") {
			return
		}
		e, found := parseExcess(fmt.Errorf("%sexceeded quota: q, requested: cpu=%dm,pods=1, used: cpu=%dm,pods=0, limited: cpu=%dm,pods=1", before, requested, used, limited))
		if !found || e.fitsWithout() != (uint64(requested)+uint64(used) <= uint64(limited)) {
			t.Fatalf("read as %v", e)
		}
	})
}
