package grid

import (
	"slices"
	"strings"
	"unicode"

	"playhead/runner/event"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

// shorten fits a row's name in some room. It leaves out the words that the rows beside it have too, before any
// that tell it from them.
func shorten(name string, row *state.Row, room int) string {
	if textwidth.Of(name) <= room {
		return name
	}
	if module, argument, ok := strings.Cut(name, ": "); ok && row.Does != "" {
		if row.Kind == event.RowInclude { // its sign says as much
			return paint.CutMiddle(argument, room)
		}
		return paint.Line{{Text: module + ": " + argument}}.Cut(room).String()
	}
	return cutShared(name, neighbours(row), room)
}

// withoutHeading leaves out a first part such as "NGINX |", if rows nearby begin with it too.
func withoutHeading(name string, row *state.Row) string {
	const near = 12
	words := strings.Fields(name)
	end := slices.IndexFunc(words, isSeparator) + 1
	if end == 0 || end == len(words) || row.Does != "" {
		return name
	}
	outline := row.Play.Outline()
	for _, other := range outline[max(0, row.Order-near):min(len(outline), row.Order+near)] {
		if other != row && strings.HasPrefix(other.Title, strings.Join(words[:end], " ")) {
			return "… " + strings.Join(words[end:], " ")
		}
	}
	return name
}

func isSeparator(word string) bool {
	return strings.HasSuffix(word, ":") || !strings.ContainsFunc(word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func neighbours(row *state.Row) (names []string) {
	outline := row.Play.Outline()
	for _, step := range []int{-1, 1} {
		for i := row.Order + step; i >= 0 && i < len(outline); i += step {
			if other := outline[i]; other.HasCells() == row.HasCells() && other.Title != row.Title && other.Role == row.Role {
				names = append(names, other.Title)
				break
			}
		}
	}
	return names
}

func cutShared(name string, others []string, room int) string {
	words := strings.Fields(name)
	stretches := sharedStretches(words, others)
	dropped := make([]bool, len(words))
	text := strings.Join(words, " ")
	drop := func(i int) bool {
		dropped[i] = true
		text = without(words, dropped)
		return textwidth.Of(text) <= room
	}
	// A heading such as "NGINX | Config |" goes whole, so that the names still begin alike.
	if len(stretches) > 0 && stretches[0][0] == 0 {
		for i := range heading(words[:stretches[0][1]]) {
			drop(i)
		}
	}
	if textwidth.Of(text) <= room {
		return text
	}
	slices.SortStableFunc(stretches, func(a, b [2]int) int { return b[1] - b[0] - a[1] + a[0] })
	for _, spared := range []int{1, 0} { // a stretch's last word often names the one that differs, as in "item 7"
		for _, s := range stretches {
			for i := s[0]; i < s[1]-spared && (s[1]-s[0] > 1 || textwidth.Of(words[i]) > 4); i++ {
				if drop(i) {
					return text
				}
			}
		}
	}
	return cutWords(words, dropped, room)
}

// cutWords leaves out whole words from the middle, and keeps the last, which often says what a task is for. Where
// that would waste room, as with a path, it cuts within a word.
func cutWords(words []string, dropped []bool, room int) string {
	whole := without(words, dropped)
	first := 0
	for first < len(words) && (dropped[first] || words[first] == "…") {
		first++
	}
	for i := len(words) - 2; i > first; i-- {
		dropped[i] = true
		text := without(words, dropped)
		if width := textwidth.Of(text); width <= room && width >= room*2/3 {
			return text
		}
	}
	return strings.ReplaceAll(paint.CutMiddle(whole, room), "……", "…")
}

// sharedStretches finds the runs of words that one of the other names has too, each as its first and after its last.
func sharedStretches(words, others []string) (stretches [][2]int) {
	shared := strings.Fields(strings.Join(others, " ") + " …")
	for i, word := range words {
		switch last := len(stretches) - 1; {
		case !slices.Contains(shared, word):
		case last >= 0 && stretches[last][1] == i:
			stretches[last][1]++
		default:
			stretches = append(stretches, [2]int{i, i + 1})
		}
	}
	if len(stretches) == 1 && stretches[0] == [2]int{0, len(words)} {
		return nil
	}
	return stretches
}

// heading counts the words up to the last that is, or ends in, a separator.
func heading(words []string) int {
	for i, word := range slices.Backward(words) {
		if isSeparator(word) {
			return i + 1
		}
	}
	return 0
}

func without(words []string, dropped []bool) string {
	var kept []string
	for i, word := range words {
		switch {
		case !dropped[i] && word != "…":
			kept = append(kept, word)
		case len(kept) == 0 || kept[len(kept)-1] != "…":
			kept = append(kept, "…")
		}
	}
	return strings.Join(kept, " ")
}
