package arrows

import (
	"slices"
	"time"

	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

// GutterWidth is how many columns Gutter needs for so many arrows.
func GutterWidth(arrows int) int { return 2*max(arrows, 1) + 1 }

// Gutter draws arrows down to their delegates, which are pinned in order from line `pinned` on. A tail's line
// may lie outside the canvas's first `pinned` lines, when its host is scrolled out of view. A host joins a
// lane at ┌, ├, ┬ or ┼, and skips the others.
func Gutter(c paint.Canvas, right, pinned int, all []Arrow, clock time.Duration) {
	lane := func(i int) int { return right - 2 - 2*i }
	for y := range pinned + len(all) {
		passing := absent // what comes along the line from a lane further left
		for i, a := range slices.Backward(all) {
			above, here := a.at(y, pinned)
			span := paint.Gap(1)
			switch joins := map[[2]bool]string{{false, false}: "┌", {true, false}: "├", {false, true}: "┬", {true, true}: "┼"}; {
			case y == pinned+i:
				passing = max(above, coming)
				span = passing.pick("└", "└")
			case y < pinned && here != absent:
				joint := joins[[2]bool{above != absent, passing != absent}]
				span, passing = max(above, here).pick(joint, joint), max(passing, here)
			case passing != absent:
				span = passing.pick("╌", "─")
			case above != absent && y < pinned+i:
				span = above.pick("╎", "│")
				span.Bold = above == flying && (y-int(clock/mark.Beat))%4 == 0
			}
			c.Put(lane(i), y, span)
			if passing != absent {
				c.Put(lane(i)+1, y, passing.pick("╌", "─"))
			}
		}
		if y >= pinned {
			c.Put(right-1, y, passing.pick("▷", "▶"))
		}
	}
}

// at gives the look of the arrow as it comes into a line, and that of a tail on the line.
func (a Arrow) at(y, pinned int) (above, here pace) {
	for _, t := range a.Tails {
		switch {
		case t.At < y || y >= pinned:
			above = max(above, paceOf(t.State))
		case t.At == y:
			here = max(here, paceOf(t.State))
		}
	}
	return above, here
}
