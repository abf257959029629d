package emit

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"os"
)

// mostPacked is how much of the packed pages stays in memory.
const mostPacked = 16 << 20

// spill holds packed pages, and moves those past mostPacked to a file that has no name. They hold what no recording may, so they
// are encrypted with a key that only this process has. If there is no room for the file, they stay in memory. One goroutine
// at a time may put; any may get.
type spill struct {
	inMemory int
	file     *os.File // the collector closes it
	cipher   cipher.AEAD
	size     int64
}

// packedPage is where one is.
type packedPage struct {
	data   []byte // nil if it is in the file
	offset int64
	length int
}

func (s *spill) put(data []byte) *packedPage {
	if s.inMemory+len(data) > mostPacked && s.open() == nil {
		sealed := s.cipher.Seal(nil, nil, data, nil)
		if _, err := s.file.WriteAt(sealed, s.size); err == nil {
			s.size += int64(len(sealed))
			return &packedPage{offset: s.size - int64(len(sealed)), length: len(sealed)}
		}
	}
	s.inMemory += len(data)
	return &packedPage{data: bytes.Clone(data)}
}

func (s *spill) open() error {
	if s.file != nil {
		return nil
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	block, err := aes.NewCipher(key)
	must(err)
	s.cipher, err = cipher.NewGCMWithRandomNonce(block)
	must(err)
	file, err := os.CreateTemp("", "playhead-events-")
	if err != nil {
		return err
	}
	s.file = file
	return os.Remove(file.Name())
}

func (s *spill) get(p *packedPage) ([]byte, error) {
	if p.data != nil {
		return p.data, nil
	}
	sealed := make([]byte, p.length)
	if _, err := s.file.ReadAt(sealed, p.offset); err != nil {
		return nil, err
	}
	return s.cipher.Open(sealed[:0], nil, sealed, nil)
}
