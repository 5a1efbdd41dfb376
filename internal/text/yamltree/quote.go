package yamltree

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	plainText = regexp.MustCompile(`^\pL[\pL\pN_.-]*( [\pL\pN][\pL\pN_.-]*)*$`)
	keywords  = []string{"true", "false", "yes", "no", "on", "off", "null"}
)

// Quote spells text so that any YAML reader takes it for that text: in quotes only if it needs them.
func Quote(text string) string {
	if plainText.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}
