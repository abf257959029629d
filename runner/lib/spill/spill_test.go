package spill

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// noise gives data that cannot be compressed.
func noise(seed int) []byte {
	data := make([]byte, mostInMemory/3)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data) // it never fails
	return data
}

func fill(t *testing.T) *Store {
	t.Helper()
	var s Store
	var pieces []*Piece
	for i := range 4 {
		pieces = append(pieces, s.Put(noise(i)))
	}
	for i, piece := range pieces {
		if got, err := piece.Read(); err != nil || !bytes.Equal(got, noise(i)) {
			t.Errorf("piece %d came back otherwise: %v", i, err)
		}
	}
	return &s
}

func TestWhatDoesNotFitGoesToAnEncryptedFileWithNoName(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	s := fill(t)
	if s.inMemory > mostInMemory {
		t.Errorf("%d bytes are in memory", s.inMemory)
	}
	start := make([]byte, 1024)
	if _, err := s.file.ReadAt(start, 0); err != nil || bytes.Contains(start, noise(2)[:16]) {
		t.Errorf("the file is not encrypted: %v", err)
	}
	if names, _ := os.ReadDir(dir); len(names) > 0 {
		t.Errorf("%v is left", names)
	}
}

func TestNothingIsLostWhenNoFileCanBeMade(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	fill(t)
}
