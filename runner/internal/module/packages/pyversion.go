package packages

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// pyVersion is a Python package's version, as PEP 440 defines it. Each part is a number that sorts as the part does.
type pyVersion struct {
	epoch      int
	release    []int
	stage, pre int // the kind of pre-release, and its number
	post       int // -1 if it is not a post-release
	dev        int // math.MaxInt if it is not a development release
	local      string
}

// The stages of a release, in order.
const (
	stageDev = iota
	stageAlpha
	stageBeta
	stageCandidate
	stageFinal
)

var pyVersionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(?P<epoch>\d+)!)?(?P<release>\d+(?:\.\d+)*)` +
		`(?:[-_.]?(?P<stage>alpha|a|beta|b|rc|c|preview|pre)[-_.]?(?P<pre>\d*))?` +
		`(?P<post>-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?(?P<dev>[-_.]?dev[-_.]?\d*)?(?:\+(?P<local>.+))?$`)
})

func parsePyVersion(text string) (v pyVersion, ok bool) {
	match := pyVersionPattern().FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return v, false
	}
	part := func(name string) string { return match[pyVersionPattern().SubexpIndex(name)] }
	v = pyVersion{epoch: lastNumber(part("epoch")), stage: stageFinal, pre: lastNumber(part("pre")), post: -1, dev: math.MaxInt, local: part("local")}
	for number := range strings.SplitSeq(part("release"), ".") {
		v.release = append(v.release, lastNumber(number))
	}
	if part("post") != "" {
		v.post = lastNumber(part("post"))
	}
	if part("dev") != "" {
		v.dev = lastNumber(part("dev"))
	}
	switch stage := part("stage"); {
	case strings.HasPrefix(stage, "a"):
		v.stage = stageAlpha
	case strings.HasPrefix(stage, "b"):
		v.stage = stageBeta
	case stage != "":
		v.stage = stageCandidate
	case part("dev") != "" && part("post") == "":
		v.stage = stageDev
	}
	return v, true
}

// lastNumber is 0 for a text that does not end in digits.
func lastNumber(text string) int {
	number, _ := strconv.Atoi(text[len(strings.TrimRight(text, "0123456789")):])
	return number
}

// start gives the epoch and the first numbers of the release, with zeros for those that it lacks.
func (v pyVersion) start(numbers int) []int {
	return slices.Concat([]int{v.epoch}, v.release, make([]int, numbers))[:1+numbers]
}

func (v pyVersion) isPreRelease() bool { return v.stage != stageFinal || v.dev != math.MaxInt }

// meets takes one condition, such as ">=1.2".
func (v pyVersion) meets(condition string) bool {
	text := strings.TrimLeft(condition, "<>=!~")
	operator := strings.TrimSuffix(condition, text)
	text, wildcard := strings.CutSuffix(text, ".*")
	bound, ok := parsePyVersion(text)
	if !ok {
		return false
	}
	sharesStart := func(numbers int) bool { return slices.Equal(v.start(numbers), bound.start(numbers)) }
	longest := max(len(v.release), len(bound.release))
	order := cmp.Or(slices.Compare(v.start(longest), bound.start(longest)),
		cmp.Compare(v.stage, bound.stage), cmp.Compare(v.pre, bound.pre), cmp.Compare(v.post, bound.post), cmp.Compare(v.dev, bound.dev))
	equal := order == 0 && (bound.local == "" || bound.local == v.local)
	if wildcard {
		equal = sharesStart(len(bound.release))
	}
	switch operator {
	case "==", "===":
		return equal
	case "!=":
		return !equal
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	case "~=":
		return order >= 0 && sharesStart(len(bound.release)-1)
	case "<": // 2.0rc1 is not below 2.0
		return order < 0 && (bound.isPreRelease() || !v.isPreRelease() || !sharesStart(longest))
	case ">": // nor is 2.0.post1 above it
		return order > 0 && (bound.post >= 0 || v.post < 0 || !sharesStart(longest))
	}
	return false
}

// satisfies reports whether a version meets every one of some conditions, which commas separate.
func satisfies(version, conditions string) bool {
	if conditions == "" {
		return true
	}
	v, ok := parsePyVersion(version)
	unmet := func(condition string) bool { return !v.meets(condition) }
	return ok && !slices.ContainsFunc(strings.Split(conditions, ","), unmet)
}
