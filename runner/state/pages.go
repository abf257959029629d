package state

import "iter"

const cellsOnPage = 16

// cellPages is a row's cells, by the hosts' indexes. It has only the pages that were written, since each of a thousand hosts
// may include rows of its own.
type cellPages struct{ pages []*[cellsOnPage]Cell }

var blank = Cell{Extra: &noExtra}

func (s *cellPages) read(index int) *Cell {
	page := index / cellsOnPage
	if page >= len(s.pages) || s.pages[page] == nil {
		return &blank
	}
	return &s.pages[page][index%cellsOnPage]
}

func (s *cellPages) edit(index int) *Cell {
	page := index / cellsOnPage
	for len(s.pages) <= page {
		s.pages = append(s.pages, nil)
	}
	if s.pages[page] == nil {
		s.pages[page] = new([cellsOnPage]Cell)
		for i := range s.pages[page] {
			s.pages[page][i] = blank
		}
	}
	return &s.pages[page][index%cellsOnPage]
}

// written yields each cell of the pages that there are, with its index. Some of them are blank.
func (s *cellPages) written() iter.Seq2[int, *Cell] {
	return func(yield func(int, *Cell) bool) {
		for number, page := range s.pages {
			for i := 0; page != nil && i < cellsOnPage; i++ {
				if !yield(number*cellsOnPage+i, &page[i]) {
					return
				}
			}
		}
	}
}
