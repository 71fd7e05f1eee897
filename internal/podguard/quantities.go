package podguard

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

var (
	quantityFields = []string{"limits", "requests", "overhead", "size", "sizeLimit", "homeSizeLimit", "divisor"}
	// Parsing or printing a quantity such as 1e-999999999 does not end. The CRDs bound theirs by a pattern.
	endlessQuantity = regexp.MustCompile(`^[^a-zA-Z]*[eE][-+]?[0-9]{3}|[0-9]{41}`)
)

// CheckQuantities refuses plain JSON values, which no CRD has checked, that would hold the manager up once typed.
func CheckQuantities(value any) error { return checkQuantities(value, false) }

func checkQuantities(value any, isQuantity bool) error {
	switch value := value.(type) {
	case string:
		if isQuantity && endlessQuantity.MatchString(value) {
			return fmt.Errorf("%.50q is out of range for a quantity such as 500m or 2Gi", value)
		}
	case []any:
		for _, item := range value {
			if err := checkQuantities(item, false); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if err := checkQuantities(value[key], isQuantity || slices.Contains(quantityFields, key)); err != nil {
				return err
			}
		}
	}
	return nil
}
