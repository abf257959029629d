package control

import (
	"bytes"
	"sync"

	"playhead/templating"
)

// Files remembers what include_vars has parsed, so that hosts which read the same text share its values.
type Files struct {
	mu     sync.Mutex
	byPath map[string]parsedFile
}

type parsedFile struct {
	text []byte
	doc  any
}

// load reads the file each time, since any task may have written it.
func (f *Files) load(reader templating.Reader, path string) (any, error) {
	text, err := templating.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	known, ok := f.byPath[path]
	f.mu.Unlock()
	if ok && bytes.Equal(known.text, text) {
		return known.doc, nil
	}
	doc, err := reader.Parse(text, path)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byPath == nil {
		f.byPath = map[string]parsedFile{}
	}
	f.byPath[path] = parsedFile{text, doc}
	return doc, nil
}
